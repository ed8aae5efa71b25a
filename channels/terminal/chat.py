"""`moot chat`. The prompt stays open while replies arrive, so a person can take part in a debate as it runs."""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from channels.terminal.client import Chat, Client, Json
from channels.terminal.screen import RichScreen, printable
from core.i18n import _

_LEAVE = ("/quit", "/exit")


class CommandCompleter(Completer):
    def __init__(self, commands: Mapping[str, Json]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        if not typed.startswith("/"):
            return
        word = typed.rpartition(" ")[2]
        for command, facts in self._commands.items():
            if command.startswith(typed):
                yield Completion(command, -len(typed), display_meta=facts["summary"])
        if word.startswith("--"):
            meant = max(
                (command for command in self._commands if typed.startswith(command + " ")), key=len, default=None
            )
            options = self._commands[meant]["options"] if meant else ()
            yield from (Completion(f"--{option}", -len(word)) for option in options if option.startswith(word[2:]))


class ChatSession:
    def __init__(self, client: Client, history_file: Path, commands: Mapping[str, Json]) -> None:
        keys = KeyBindings()
        keys.add("escape", "enter")(_new_line)
        self._prompt: PromptSession[str] = PromptSession(
            self._above_the_cursor,
            history=FileHistory(history_file),
            completer=CommandCompleter({**commands, _LEAVE[0]: {"summary": _("Leave."), "options": []}}),
            key_bindings=keys,
            erase_when_done=True,
            reserve_space_for_menu=0,
        )
        self._console = Console(force_terminal=True)
        self._screen = RichScreen(self._console, self._prompt.app.invalidate)
        self._chat = Chat(client, self._screen, only_own=False)

    async def run(self) -> None:
        self._console.print(
            Text(_("Moot. /help lists the commands, Ctrl-C stops a turn, Ctrl-D leaves.\n"), style="dim")
        )
        with patch_stdout(raw=True):
            tasks = [asyncio.create_task(self._chat.listen()), asyncio.create_task(self._read())]
            try:
                done, _pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
        done.pop().result()

    async def _read(self) -> None:
        while True:
            try:
                text = (await self._prompt.prompt_async()).strip()
            except KeyboardInterrupt:
                await self._interrupt()
                continue
            except EOFError:
                return
            if text.lower() in _LEAVE:
                return
            if text:
                self._console.print(Text(f"› {printable(text)}\n", style="bold cyan"))
                (await self._chat.say(text)).answer.add_done_callback(self._clear_up)

    async def _interrupt(self) -> None:
        accepted = [turn.job_id for turn in self._chat.turns.values() if turn.job_id]
        if job_id := accepted[-1] if accepted else self._screen.live_job:
            await self._chat.stop(job_id)
            self._screen.reset(job_id)
            self._console.print(Text(_("Stopped.\n"), style="dim"))

    def _clear_up(self, answer: asyncio.Future[Json]) -> None:
        if job_id := answer.result().get("job_id"):
            self._screen.reset(job_id)

    def _above_the_cursor(self) -> ANSI:
        return ANSI((self._screen.live_lines() or ("…\n" if self._chat.turns else "")) + "› ")


def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")
