"""The flows that a debate can take, as data."""

from dataclasses import dataclass, replace
from typing import Literal

from core.i18n import N_, _
from core.panel import Seat, Sees, Speech, blind, everything, previous_rounds

FlowName = Literal["adversarial", "free", "discussion"]


@dataclass(frozen=True)
class Phase:
    name: str
    """Selects the instruction in `prompts/turn.md`."""
    title: str
    sees: Sees
    moderated: bool = False
    """The moderator speaks last, and steers the next phase."""


@dataclass(frozen=True)
class Flow:
    opening: Phase
    middle: tuple[Phase, ...]
    closing: Phase | None = None
    default_rounds: int = 2
    opening_is_a_round: bool = True

    def phases(self, rounds: int) -> list[Phase]:
        repeats = rounds - self.opening_is_a_round
        middle = [
            replace(phase, title=f"{_(phase.title)} {number}" if repeats > 1 else _(phase.title))
            for number in range(1, repeats + 1)
            for phase in self.middle
        ]
        first, *last = (replace(phase, title=_(phase.title)) for phase in (self.opening, self.closing) if phase)
        return [first, *middle, *last]


def _rivals_last_words(seat: Seat, number: int, speech: Speech) -> bool:
    """A small model that is shown its own speech says it again."""
    return speech.round == number - 1 and speech.label != seat.label


OPENING = Phase("opening", N_("Opening"), blind)
CROSS_EXAMINATION = Phase("cross-examination", N_("Cross-examination"), previous_rounds)
REBUTTAL = Phase("rebuttal", N_("Rebuttal"), previous_rounds)
CLOSING = Phase("closing", N_("Closing"), previous_rounds)

FLOWS: dict[FlowName, Flow] = {
    "adversarial": Flow(OPENING, (CROSS_EXAMINATION, REBUTTAL), CLOSING, default_rounds=1, opening_is_a_round=False),
    "free": Flow(OPENING, (Phase("free", N_("Open floor"), everything),)),
    "discussion": Flow(
        replace(OPENING, moderated=True), (Phase("discussion", N_("Discussion"), everything, moderated=True),)
    ),
}

SHORT_FLOWS: dict[FlowName, Flow] = {
    **FLOWS,
    "adversarial": replace(FLOWS["adversarial"], middle=(replace(REBUTTAL, sees=_rivals_last_words),), closing=None),
    "discussion": Flow(OPENING, FLOWS["discussion"].middle),
}
