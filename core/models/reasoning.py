"""Takes private reasoning out of an answer, also while it is still arriving."""

import re

_NAMES = ("think", "thinking", "thought", "reasoning")
_TAG = "|".join(_NAMES)
# Code is matched first so that a tag which an answer merely shows, in backticks, is left alone.
_TOKEN = re.compile(rf"```.*?(?:```|\Z)|`[^`\n]+`|<(?P<closes>/?)(?P<name>{_TAG})>", re.DOTALL | re.IGNORECASE)
_OPENINGS = tuple(f"<{name}>" for name in _NAMES)


def without_reasoning(text: str, *, finished: bool = True) -> str:
    """Reasoning is what stands between the tags, after a tag that never closes, or before one that never opened."""
    if "<" not in text:
        return text.strip()
    answer, position = "", 0
    while token := _TOKEN.search(text, position):
        if not token["name"]:
            answer += text[position : token.end()]
            position = token.end()
        elif token["closes"]:
            answer, position = "", token.end()
        else:
            answer += text[position : token.start()]
            closing = re.compile(f"</{token['name']}>", re.IGNORECASE).search(text, token.end())
            position = closing.end() if closing else len(text)
    answer += text[position:]
    return (answer if finished else _without_half_tag(answer)).strip()


def opens_unmarked(text: str) -> bool:
    """Whether the text began with reasoning whose opening tag the model's chat template had swallowed."""
    first = next((token for token in _TOKEN.finditer(text) if token["name"]), None) if "</" in text else None
    return bool(first and first["closes"])


def _without_half_tag(text: str) -> str:
    start = text.rfind("<")
    is_half = start >= 0 and any(opening.startswith(text[start:].lower()) for opening in _OPENINGS)
    return text[:start] if is_half else text
