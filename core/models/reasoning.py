"""Takes private reasoning out of an answer, also while it is still arriving."""

import re
from dataclasses import dataclass

_MARKERS = {
    **{f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_MARKER = re.compile("|".join(map(re.escape, [*_MARKERS, *_MARKERS.values()])), re.IGNORECASE)
_MOST_MARKERS = 200  # A model that writes more is stuck in a loop; the rest is dropped.
_GOES_ON = re.compile(r" [a-z]|[,.;:)`]")
_UNMARKED_BY_NAME = re.compile(r"(\b|_)r1(\b|_)|qwq|qwen-?3|think|reason|nemotron|glm|minimax", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    answer: str
    reasoning_ended: bool = False
    began_unmarked: bool = False
    """The text began with reasoning whose opening marker the model's chat template had swallowed."""


def read(text: str, *, finished: bool = True) -> Reading:
    """Reasoning stands between two markers, after one that never closes, or before one that never opened.

    A marker that the answer only talks about, in code or in the middle of a sentence, is left alone.
    """
    answer, position = "", 0
    ended = unmarked = False
    for _n in range(_MOST_MARKERS):
        if not (marker := _MARKER.search(text, position)):
            answer += text[position:]
            break
        answer += text[position : marker.start()]
        position = marker.end()
        if closing := _MARKERS.get(marker[0].lower()):
            end = re.compile(re.escape(closing), re.IGNORECASE).search(text, position)
            talked_about = finished and _is_in_a_sentence(marker) and (end is None or _is_in_a_sentence(end))
            if _ends_in_code(answer) or talked_about:
                position = end.end() if end else position
                answer += text[marker.start() : position]
            else:
                position, ended = end.end() if end else len(text), ended or bool(end)
        elif _is_in_a_sentence(marker):
            answer += marker[0]
        else:
            answer, unmarked, ended = "", unmarked or not ended, True
    return Reading((answer if finished else _without_half_marker(answer)).strip(), ended, unmarked)


def _is_in_a_sentence(marker: re.Match[str]) -> bool:
    before = marker.string[: marker.start()][-2:]
    return before.endswith((" ", "`")) and bool(before.strip() and _GOES_ON.match(marker.string, marker.end()))


def _ends_in_code(text: str) -> bool:
    return bool(text.count("```") % 2 or text.rpartition("\n")[2].replace("```", "").count("`") % 2)


def _without_half_marker(text: str) -> str:
    for length in range(min(len(text), max(map(len, _MARKERS))), 0, -1):
        if text[-length] in "<[◁" and any(opening.startswith(text[-length:].lower()) for opening in _MARKERS):
            return text[:-length]
    return text


class Habits:
    """Which models may begin to reason without a marker. Until its end, such reasoning looks like an answer."""

    def __init__(self) -> None:
        self._seen_unmarked: set[str] = set()

    def answer_in(self, model_id: str, text: str, *, reasoned_apart: bool, ended: bool) -> str:
        """What is safe to show of a text. `ended` says that the model itself brought it to its end."""
        reading = read(text, finished=ended)
        if reading.began_unmarked:
            self._seen_unmarked.add(model_id)
        suspect = model_id in self._seen_unmarked or _UNMARKED_BY_NAME.search(model_id)
        return "" if suspect and not (ended or reasoned_apart or reading.reasoning_ended) else reading.answer
