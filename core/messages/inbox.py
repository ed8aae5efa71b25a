"""The way in. A message is stored as a queued job, its *turn*, so the inbox needs no queue or recovery of its own."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from core.access import Caller, members, pairing
from core.access.rate import RateLimit
from core.errors import RateLimited, TooLarge, UserError
from core.events import log
from core.i18n import _, language
from core.jobs import JobKind, Mode, lifecycle, records
from core.messages import outbox
from core.messages.types import Inbound, Reply
from core.operations.catalog import Catalog
from core.operations.turn import run_command
from core.settings import AccessSettings, LimitSettings, Settings
from core.store import Store, Transaction
from core.text import clean


class Inbox:
    def __init__(self, store: Store, settings: Settings, catalog: Catalog, *, only_platform: bool) -> None:
        self._store = store
        self._access = settings[AccessSettings]
        self._longest = settings[LimitSettings].message_chars
        self._catalog = catalog
        self._only_platform = only_platform
        self._rate = RateLimit(self._access.rate_per_minute)
        self._urgent_rate = RateLimit(self._access.rate_per_minute)  # Whoever is over the limit can still /stop.
        self._refusal_rate = RateLimit(1)

    async def receive(self, message: Inbound) -> None:
        """Take a message from a platform. When this returns, it is safe to acknowledge."""
        await self._store.write(self._admit, _cleaned(message))

    async def accept(self, message: Inbound, caller: Caller, *, limited: bool = True) -> str:
        """Take a message from someone who is already admitted. Returns its turn's id, the same for a repeat."""
        return await self._store.write(self._enqueue, _cleaned(message), caller, limited)

    def count(self, person: str, *, urgent: bool) -> None:
        """Count a request against the person's rate limit, or refuse it."""
        (self._urgent_rate if urgent else self._rate).count(person, self._store.clock.now())

    def _admit(self, tx: Transaction, message: Inbound) -> None:
        language.set(message.language)
        access = members.access_of(tx, self._access, message.person, only_platform=self._only_platform)
        if access is None:
            if message.private:
                pairing.greet_stranger(tx, message)
            return
        here = message.conversation
        try:
            self._enqueue(tx, message, Caller(message.person, access, here, message.private, message.language, here))
        except UserError as refusal:
            with suppress(RateLimited):
                if isinstance(refusal, RateLimited):
                    self._refusal_rate.count(message.person, tx.now)
                outbox.notify(tx, here, Reply(str(refusal)))

    def _enqueue(self, tx: Transaction, message: Inbound, caller: Caller, limited: bool = True) -> str:
        key = f"{message.conversation.channel}:{message.id}"
        if first := records.find_turn(tx, key):
            return first
        kind, mode = self._route(message.text)
        if limited:
            self.count(caller.person, urgent=mode is Mode.URGENT)
        if len(message.text) > self._longest:
            text = _("The message has {count:,} characters; the limit is {limit:,} (limits.message_chars).")
            raise TooLarge(text.format(count=len(message.text), limit=self._longest))
        if not message.text.strip():
            raise UserError(_("The message is empty."))
        job_id = lifecycle.create(tx, kind, message, caller, title=message.text, mode=mode, message_key=key)
        log.emit(tx, "message.received", {}, person=caller.person, conversation=caller.conversation.key, job_id=job_id)
        return job_id

    def _route(self, text: str) -> tuple[JobKind[Inbound, Any], Mode]:
        commands = self._catalog.commands
        if self._catalog.answerer and not commands.is_command(text):
            return self._catalog.answerer, Mode.TURN
        return run_command, Mode.URGENT if commands.is_urgent(text) else Mode.TURN


def _cleaned(message: Inbound) -> Inbound:
    return replace(message, text=clean(message.text), name=clean(message.name))
