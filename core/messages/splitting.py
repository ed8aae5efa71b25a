"""Cuts Markdown into pieces that fit a platform, at the best places and losing nothing."""

import re

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})([^\n`]*)$", re.MULTILINE)
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def length(text: str) -> int:
    """In UTF-16 units, which is never less than any platform's own count."""
    return len(text.encode("utf-16-le")) // 2


def split(text: str, limit: int) -> list[str]:
    """Pieces that join up to the text, but that a code block is closed before a cut and opened again after it."""
    pieces = []
    reopening = ""
    while length(text[: limit + 1]) + length(reopening) > limit:
        cut, fence = _find_cut(text, reopening, limit)
        piece, text = reopening + text[:cut], text[cut:]
        if fence:
            piece += ("" if piece.endswith("\n") else "\n") + fence[1]
        pieces.append(piece)
        reopening = fence[0] + "\n" if fence else ""
    return [*pieces, reopening + text]


def _find_cut(text: str, reopening: str, limit: int) -> tuple[int, re.Match[str] | None]:
    room = limit - length(reopening)
    while True:
        cut = _best_break(text, room)
        fence = _open_fence(reopening + text[:cut], longest=limit // 4)
        excess = length(reopening + text[:cut]) + (len(fence[1]) + 1 if fence else 0) - limit
        if excess <= 0:
            return cut, fence
        room -= excess


def _best_break(text: str, room: int) -> int:
    head = text[:room].encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
    for mark in _BREAKS:
        if (found := head.rfind(mark)) >= len(head) // 2:
            return found + len(mark)
    return len(head)


def _open_fence(text: str, longest: int) -> re.Match[str] | None:
    """The line that opened a code block which the text leaves open, unless it is too long to repeat."""
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            opening = None
    return opening if opening and length(opening[0]) <= longest else None
