"""Keeps the channels that bring messages in connected, each apart from the others."""

import asyncio
import logging
from collections.abc import Mapping
from functools import partial

from core.clock import Clock
from core.errors import Cause, CommunicationError, explain
from core.messages.channel import Channel, Listening, Receive

log = logging.getLogger(__name__)

UP = "up"


class Listeners:
    def __init__(self, channels: Mapping[str, Channel], clock: Clock) -> None:
        self.channels = {name: channel for name, channel in channels.items() if isinstance(channel, Listening)}
        self.states = dict.fromkeys(self.channels, "connecting")
        self._clock = clock
        self._tasks: list[asyncio.Task[None]] = []

    def start(self, receive: Receive) -> None:
        self._tasks = [asyncio.create_task(self._keep_connected(name, receive)) for name in self.channels]

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _keep_connected(self, name: str, receive: Receive) -> None:
        failures = 0
        while True:
            problem = CommunicationError("the connection ended", Cause.NETWORK)
            try:
                await self.channels[name].listen(receive, partial(self.states.__setitem__, name, UP))
            except CommunicationError as error:
                problem = error
            except Exception as error:
                problem = CommunicationError(explain(error).message, Cause.NETWORK)
            failures = 1 if self.states[name] == UP else failures + 1
            self.states[name] = "down"
            log.warning("The %s channel is down: %s", name, problem)
            await self._clock.sleep(problem.delay(failures))
