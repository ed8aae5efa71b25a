"""Pushes the outbox to the channels: in order, split, paced, and retried."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import replace

from core.errors import Cause, CommunicationError, explain
from core.i18n import _
from core.messages import outbox
from core.messages.channel import Capabilities, Channel, MarkupRefused, Part, Undeliverable
from core.messages.outbox import Posted
from core.messages.splitting import split
from core.messages.types import Button, Conversation, Reply
from core.store import Store

log = logging.getLogger(__name__)

STALE_SECONDS = 3600
FLOOD = 10
_SEND_TIMEOUT = 60


def pieces(reply: Reply, capabilities: Capabilities) -> list[Reply]:
    """The reply as the channel can show it. Buttons and files come with the last piece."""
    if reply.buttons and not capabilities.buttons:
        choices = "\n".join(f"- {button.label}: `{button.command}`" for button in reply.buttons)
        reply = replace(reply, text=f"{reply.text}\n\n{choices}", buttons=())
    *texts, last = split(reply.text, capabilities.max_length) if capabilities.max_length else [reply.text]
    return [*map(Reply, texts), replace(reply, text=last)]


class Delivery:
    """One task for each destination that has something waiting, so a slow one holds up no other."""

    def __init__(self, store: Store, channels: Mapping[str, Channel], patience: float) -> None:
        self._store = store
        self._clock = store.clock
        self._channels = channels
        self._patience = patience
        self._tasks: dict[Conversation, asyncio.Task[None]] = {}
        self._fresh: set[Conversation] = set()

    async def start(self) -> None:
        self._store.bus.listen(outbox.TOPIC, self._wake)
        for destination in await self._store.read(outbox.destinations):
            self._wake(destination)

    async def stop(self, patience: float) -> None:
        self._store.bus.forget(outbox.TOPIC, self._wake)
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=patience)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _wake(self, destination: Conversation) -> None:
        if channel := self._channels.get(destination.channel):
            self._fresh.add(destination)
            if destination not in self._tasks:
                self._tasks[destination] = asyncio.create_task(self._serve(channel, destination))

    async def _serve(self, channel: Channel, destination: Conversation) -> None:
        failures = 0
        while destination in self._fresh:
            self._fresh.discard(destination)
            try:
                for posted in await self._due(channel, destination):
                    await self._deliver(channel, destination, posted)
                    failures = 0
            except Exception as error:
                failures += 1
                log.warning("Delivery to %s failed: %s", destination.channel, explain(error).message)
                passing = error if isinstance(error, CommunicationError) else CommunicationError("", Cause.NETWORK)
                await self._clock.sleep(passing.delay(failures))
                self._fresh.add(destination)
        del self._tasks[destination]

    async def _due(self, channel: Channel, destination: Conversation) -> list[Posted]:
        waiting = await self._store.read(outbox.pending, destination)
        stale = [posted for posted in waiting if posted.at < self._clock.now() - STALE_SECONDS]
        if len(stale) <= FLOOD or not channel.capabilities.read_by_people:
            return waiting
        text = _("{count} earlier replies could not be delivered in time. They are kept.").format(count=len(stale))
        summary = Reply(text, (Button(_("Read them"), "/missed"),))
        await self._store.write(outbox.summarise, stale, destination, summary)
        return await self._store.read(outbox.pending, destination)

    async def _deliver(self, channel: Channel, destination: Conversation, posted: Posted) -> None:
        try:
            await self._send_pieces(channel, destination, posted)
        except Exception as error:
            if not isinstance(error, Undeliverable) and self._clock.now() < posted.at + self._patience:
                raise
            await self._store.write(outbox.give_up, posted.id, explain(error).message)

    async def _send_pieces(self, channel: Channel, destination: Conversation, posted: Posted) -> None:
        capabilities = channel.capabilities
        replies = pieces(posted.reply, capabilities)
        replaces = None
        if posted.reply.slot and capabilities.edits and len(replies) == 1:
            replaces = await self._store.read(outbox.receipt_for_slot, destination, posted)
        # If an upgrade has changed the number of pieces, a repeated last piece is better than a stuck reply.
        for number in range(min(posted.parts_sent, len(replies) - 1), len(replies)):
            part = Part(f"{posted.id}-{number}", destination, replies[number], posted.job_id, posted.cause_id, replaces)
            receipt = await _send(channel, part)
            await self._store.write(outbox.record_part, posted.id, number + 1, receipt, last=number + 1 == len(replies))
            if capabilities.seconds_between_messages:
                await self._clock.sleep(capabilities.seconds_between_messages)


async def _send(channel: Channel, part: Part) -> str | None:
    try:
        async with asyncio.timeout(_SEND_TIMEOUT):
            return await channel.send(part)
    except TimeoutError:
        raise CommunicationError("no answer in time", Cause.NETWORK) from None
    except MarkupRefused as error:
        if part.plain:
            raise Undeliverable(str(error)) from error
        return await _send(channel, replace(part, plain=True))
