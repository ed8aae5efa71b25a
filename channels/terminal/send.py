"""`moot send`, and `moot chat` when its input is a pipe: one message at a time, followed to its end."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from channels.terminal.client import Chat, Client, Viewer
from channels.terminal.screen import PlainScreen, RichScreen

INTERRUPTED = 130


async def send(client: Client, texts: AsyncIterator[str]) -> int:
    """Returns the exit status."""
    status = 0
    with _screen() as screen:
        chat = Chat(client, screen, only_own=True)
        listening = asyncio.create_task(chat.listen())
        try:
            async for text in texts:
                status = await _follow(chat, listening, text) or status
        finally:
            listening.cancel()
            await asyncio.wait([listening])
    return status


async def _follow(chat: Chat, listening: asyncio.Task[None], text: str) -> int:
    loop = asyncio.get_running_loop()
    interrupted: asyncio.Future[None] = loop.create_future()
    turn = await chat.say(text)
    previous = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(interrupted.cancel))
    try:
        endings: list[asyncio.Future[Any]] = [turn.answer, interrupted, listening]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
    finally:
        signal.signal(signal.SIGINT, previous)
    if listening.done():
        listening.result()
    if interrupted.done():
        if turn.job_id:
            await chat.stop(turn.job_id)
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED
    answer = turn.answer.result()
    if answer["status"] == "error" and answer["error"]["type"] == "cancelled":
        print(answer["error"]["message"], file=sys.stderr)
    return int(answer["status"] == "error")


@contextmanager
def _screen() -> Iterator[Viewer]:
    if not sys.stdout.isatty():
        yield PlainScreen()
        return
    console = Console()
    with Live(console=console, transient=True, auto_refresh=False) as live:
        screen: RichScreen = RichScreen(console, lambda: live.update(Text.from_ansi(screen.live_lines()), refresh=True))
        yield screen
