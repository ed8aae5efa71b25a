"""Puts pydantic's complaints into words that name the field and the fix."""

from collections.abc import Collection

from pydantic import ValidationError

from core.i18n import _
from core.text import shorten, suggest

_MOST_PROBLEMS = 5


def describe(error: ValidationError, *, known: Collection[str] = (), prefix: str = "") -> str:
    """One sentence a problem. The values are left out, since they may be secret."""
    sentences = []
    for problem in error.errors(include_input=False, include_url=False)[:_MOST_PROBLEMS]:
        path = problem["loc"]
        name = shorten(prefix + ".".join(map(str, path)), 80)
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "missing":
            sentences.append(_("`{name}` is missing.").format(name=name))
        elif problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            hint = suggest(str(path[0]), known, prefix) if len(path) == 1 else ""
            sentences.append(_("`{name}` is not known.").format(name=name) + hint)
        elif problem["type"] == "string_pattern_mismatch":
            sentences.append(_("`{name}` is not in the right form.").format(name=name))
        elif problem["type"] in ("model_type", "dataclass_type", "dict_type"):
            sentences.append(_("`{name}` must be an object.").format(name=name))
        else:
            sentences.append(f"`{name}`: {reason}." if name else f"{reason}.")
    return " ".join(sentences)
