"""How commands reach the engine: through the process that owns the home, or by becoming that process."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from channels.terminal.client import Address, Client
from moot import logs
from moot.home import Home, HomeInUse
from moot.imports import importing_for_good

_PATIENCE_SECONDS = 60
_SLOW_SECONDS = 3
_DRAINING = "Finishing the model calls in flight. Unfinished jobs go on at the next start."


class _Locator:
    def __init__(self, home: Home, command: str, with_jobs: bool, stack: AsyncExitStack) -> None:
        self._home = home
        self._command = command
        self._with_jobs = with_jobs
        self._stack = stack
        self._own: Address | None = None
        self._one_at_a_time = asyncio.Lock()

    async def locate(self) -> Address:
        async with self._one_at_a_time:
            began, told = time.monotonic(), False
            while self._own is None:
                try:
                    self._stack.enter_context(self._home.owned(self._command))
                except HomeInUse:
                    if (owner := self._home.owner()) and owner.url and owner.token:
                        return Address(owner.url, owner.token)
                    if time.monotonic() > began + _PATIENCE_SECONDS:
                        raise
                    if time.monotonic() > began + _SLOW_SECONDS and not told:
                        told = True
                        _tell("Waiting for another Moot on this home to start or to finish…")
                    await asyncio.sleep(0.05)
                else:
                    self._own = await self._run_engine()
            return self._own

    async def _run_engine(self) -> Address:
        with importing_for_good():
            from moot.app import Duty, running  # Most of Moot, which a mere client does without.

        logs.configure(self._home.log)
        duty = Duty.WORK if self._with_jobs else Duty.ADMINISTER
        app = await self._stack.enter_async_context(running(self._home, duty, self._command))
        return Address(app.url, app.terminal_token)


@asynccontextmanager
async def connect(home: Home, command: str, *, with_jobs: bool, session: str = "main") -> AsyncIterator[Client]:
    async with AsyncExitStack() as outer, AsyncExitStack() as stack:
        locator = _Locator(home, command, with_jobs, stack)
        await locator.locate()
        client = Client(locator.locate, session, home.downloads)
        try:
            yield client
        finally:
            await client.close()
            slow_exit = asyncio.get_running_loop().call_later(_SLOW_SECONDS, _tell, _DRAINING)
            outer.callback(slow_exit.cancel)


def _tell(text: str) -> None:
    print(text, file=sys.stderr)
