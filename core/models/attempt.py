"""One try of one model: its reservation, its time limits, and what it is charged."""

import asyncio
import secrets
from collections.abc import Callable

from core.errors import Cause, CommunicationError
from core.i18n import _
from core.jobs import Job
from core.models import budget, fitting, ledger
from core.models.failures import ContextOverflow, ModelUnusable, Unbilled
from core.models.reasoning import without_reasoning
from core.models.roster import Model
from core.models.types import Completion, Request, Usage
from core.models.wire import Answer, Transport
from core.store import Transaction
from core.text import clean


class Attempt:
    def __init__(self, job: Job, request: Request, model: Model) -> None:
        self.request = request
        self.model = model
        self._payer = ledger.Payer(job.caller.person, job.id, job.record.root_id, request.seat, model.label)
        self._reservation: str | None = None
        self._answer: Answer | None = None
        self._settled = False

    def reserve(self, tx: Transaction, caps: list[budget.Cap]) -> int | None:
        sizes = fitting.size(self.request), fitting.size(self.request, fitting.at_most)
        need = budget.Need(*sizes, self.request.max_tokens or self.model.max_output_tokens, self.model.price)
        self._reservation = secrets.token_hex(8)
        return budget.reserve(tx, self._reservation, self._payer, need, caps)

    async def run(
        self, transport: Transport, show: Callable[[Answer], None], *, silence: float, deadline: float
    ) -> Answer:
        loop = asyncio.get_running_loop()
        end = loop.time() + deadline

        def on_progress(answer: Answer) -> None:
            timer.reschedule(min(loop.time() + silence, end))
            show(answer)

        self._answer = Answer(on_progress)
        try:
            async with asyncio.timeout(min(silence, deadline)) as timer:
                await transport.stream(self.model, self.request, self._answer)
        except TimeoutError:
            setting = "model.deadline_seconds" if loop.time() >= end - 0.01 else "model.timeout_seconds"
            raise CommunicationError(_("it timed out ({setting})").format(setting=setting), Cause.NETWORK) from None
        except (Unbilled, ContextOverflow, ModelUnusable):
            if not (self._answer.text or self._answer.reasoning_length or self._answer.tool_calls):
                self._answer = None
            raise
        return self._answer

    def completion(self, answer: Answer) -> Completion:
        text = clean(without_reasoning(answer.text))
        cut_short = answer.finish_reason == "length"
        if not (text or answer.tool_calls or self.request.may_be_empty):
            if cut_short:
                problem = _("it used its {limit} output tokens before it began to answer (model.max_output_tokens)")
                raise ModelUnusable(problem.format(limit=self.request.max_tokens))
            if answer.finish_reason == "content_filter":
                raise ModelUnusable(_("its content filter withheld the answer"))
            raise CommunicationError(_("its answer was empty"), Cause.PASSING)
        return Completion(text, self.model.label, answer.tool_calls, cut_short)

    def settle(self, tx: Transaction) -> None:
        """Replace the reservation with what was used. A call that the provider turned away used nothing."""
        if self._reservation:
            ledger.release(tx, self._reservation)
        if self._answer:
            used = self._answer.usage or self._estimate(self._answer)
            ledger.record(tx, self._payer, used, self.model.price.of(used) if self.model.price else None)
        self._settled = True

    def settle_if_open(self, tx: Transaction) -> None:
        if not self._settled:
            self.settle(tx)

    def _estimate(self, answer: Answer) -> Usage:
        written = answer.text + "".join(call.name + call.arguments for call in answer.tool_calls)
        output = fitting.estimate(written) + answer.reasoning_length // 3
        return Usage(fitting.size(self.request), min(output, self.request.max_tokens or output), estimated=True)
