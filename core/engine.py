"""Starts and stops the mechanisms, in the order in which they depend on each other."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping

from core.events.hooks import Hook, Hooks
from core.jobs import lifecycle, runner
from core.jobs.worker import Worker
from core.messages.channel import Channel
from core.messages.delivery import Delivery
from core.messages.inbox import Inbox
from core.messages.listening import Listeners
from core.models import ledger
from core.services import Services
from core.settings import LimitSettings
from core.store.migrate import CORE_MIGRATIONS, migrate

MakeRunner = Callable[[Callable[[str], Awaitable[None]], int], runner.Runner]

_LAST_DELIVERIES_SECONDS = 3


class Engine:
    def __init__(
        self, services: Services, make_runner: MakeRunner, channels: Mapping[str, Channel], hooks: Iterable[Hook]
    ) -> None:
        store = services.store
        self.services = services
        self.listeners = Listeners(channels, store.clock)
        self.inbox = Inbox(store, services.settings, services.catalog, only_platform=len(self.listeners.channels) == 1)
        self.working = False
        self._limits = services.settings[LimitSettings]
        self._channels = channels
        self._worker = Worker(services)
        self._runner = make_runner(self._worker.run, self._limits.jobs)
        self._delivery = Delivery(store, channels, self._limits.delivery_hours * 3600)
        self._hooks = Hooks(store, hooks)

    async def open(self) -> None:
        """Make the store ready for operations. No job runs yet."""
        bots = {bot.name: bot.migrations for bot in self.services.catalog.bots if bot.migrations}
        await self.services.store.write(migrate, CORE_MIGRATIONS | bots)

    async def start(self) -> None:
        """Take up whatever the last owner of the store left, and all that comes."""
        store = self.services.store
        await self._hooks.start()
        await store.write(ledger.charge_abandoned)
        await store.write(lifecycle.recover)
        for ticket in await store.write(lifecycle.queued):
            self._runner.offer(ticket)
        store.bus.listen(runner.QUEUED, self._runner.offer)
        store.bus.listen(runner.CANCELLED, self._runner.interrupt)
        await self._delivery.start()
        self.listeners.start(self.inbox.receive)
        self.working = True

    async def drain(self) -> None:
        """Let calls in flight finish, and leave the rest queued for the next start."""
        if not self.working:
            return
        self.working = False
        await self.listeners.stop()
        self._worker.draining.set()
        await self._runner.drain(self._limits.drain_seconds)
        await asyncio.gather(self._delivery.stop(_LAST_DELIVERIES_SECONDS), self._hooks.stop(_LAST_DELIVERIES_SECONDS))

    async def close(self) -> None:
        await self.drain()
        for channel in self._channels.values():
            await channel.close()
        await self.services.models.close()
        await self.services.store.close()
