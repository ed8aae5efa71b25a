"""The ballot of an embedded model.

Asked whether it agrees, a model this small says no to nearly anything, and it loses a "not" between reading the
motion and voting on it. So it is asked whether the motion, put affirmatively, is good advice, and is held to one form.
"""

import re

from pydantic import JsonValue

SCHEMA: dict[str, JsonValue] = {
    "type": "object",
    "properties": {"answer": {"type": "string", "pattern": r'^It is (good|bad) advice, because [^."\\]{20,240}\.$'}},
    "required": ["answer"],
}

_ANSWER = re.compile(r'It is (good|bad) advice, because ([^."\\]+)')
_NEGATED_ADVICE = re.compile(r"\b(should|must)(?:n['’]t| not| never)\b", re.IGNORECASE)


def affirmative(motion: str) -> tuple[str, bool]:
    """The motion to put to the juror, and whether that is the opposite of the real one."""
    plain, negations = _NEGATED_ADVICE.subn(r"\1", motion)
    return (plain, True) if negations == 1 else (motion, False)


def read(motion: str, answer: str) -> str:
    """The answer as an ordinary ballot: its reason, and a vote on the real motion."""
    if not (found := _ANSWER.search(answer)):
        return answer
    _advice, negated = affirmative(motion)
    reason = found[2][0].upper() + found[2][1:]
    return f"{reason}.\nVote: {'yes' if (found[1] == 'good') != negated else 'no'}"
