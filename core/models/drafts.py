"""Shows an answer to its conversation while it is being written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from core.bus import Bus, Draft
from core.jobs import Job
from core.models.reasoning import opens_unmarked, without_reasoning
from core.models.roster import Model
from core.models.wire import Answer
from core.text import clean

_MAY_REASON_UNMARKED = re.compile(r"(\b|_)r1(\b|_)|qwq|qwen-?3|think|reason|nemotron|glm|minimax", re.IGNORECASE)


class Drafts:
    """Some models start reasoning with no opening tag, and only its end gives it away. Theirs are held back."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._unmarked: dict[str, bool] = {}

    def show(self, job: Job, step: str, title: str | None, model: Model, answer: Answer) -> None:
        if title is not None and self._bus.is_watched(job.caller.conversation) and self._is_safe(model, answer):
            text = clean(without_reasoning(answer.text, finished=False))
            self._publish(job, step, title, text)

    @contextmanager
    def showing(self, job: Job, step: str, title: str | None) -> Iterator[None]:
        try:
            yield
        finally:
            if title is not None:
                self._publish(job, step, title, "")

    def learn(self, model: Model, answer: Answer) -> None:
        self._unmarked[model.name] = self._unmarked.get(model.name, False) or opens_unmarked(answer.text)

    def _is_safe(self, model: Model, answer: Answer) -> bool:
        suspect = self._unmarked.get(model.name, bool(_MAY_REASON_UNMARKED.search(model.id)))
        return not suspect or bool(answer.reasoning_length) or opens_unmarked(answer.text)

    def _publish(self, job: Job, step: str, title: str, text: str) -> None:
        self._bus.publish(job.caller.conversation, Draft(f"{job.id}/{step}", job.id, job.record.cause_id, title, text))
