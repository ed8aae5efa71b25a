"""A limit on concurrent work whose queue is fair between people."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class FairGate:
    """A freed slot goes to the waiting person who holds the fewest, and between equals in rotation."""

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def slot(self, person: str) -> AsyncIterator[None]:
        await self._acquire(person)
        try:
            yield
        finally:
            self._release(person)

    async def _acquire(self, person: str) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(person, deque()).append(turn)
        self._hand_out()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # The slot came in the same instant.
                self._release(person)
            raise

    def _release(self, person: str) -> None:
        self._free += 1
        self._held[person] -= 1
        if not self._held[person]:
            del self._held[person]
        if person in self._waiting:
            self._waiting[person] = self._waiting.pop(person)  # They have had a turn: to the back.
        self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            person = min(self._waiting, key=self._held.__getitem__)
            queue = self._waiting.pop(person)
            turn = queue.popleft()
            if queue:
                self._waiting[person] = queue
            if not turn.cancelled():
                self._free -= 1
                self._held[person] += 1
                turn.set_result(None)
