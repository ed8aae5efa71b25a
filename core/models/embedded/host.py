"""Starts the child process that serves an embedded model, and passes its progress on."""

import asyncio
import json
import os
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from core.bus import Notice
from core.i18n import N_, _
from core.jobs import Job, lifecycle
from core.messages.types import Reply
from core.models.embedded import install
from core.models.failures import ModelUnusable
from core.models.roster import EMBEDDED, Model
from core.store import Transaction, marks

_STAGES = {
    "download": N_("Downloading {model} ({size})"),
    "convert": N_("Converting {model}"),
    "load": N_("Loading {model}"),
}


class EmbeddedHost:
    """Serves one model at a time. The child ends when its standard input closes, so it cannot outlive Moot."""

    def __init__(self, folder: Path, slots: int) -> None:
        self._folder = folder
        self._slots = slots
        self._key = secrets.token_urlsafe(24)
        self._process: asyncio.subprocess.Process | None = None
        self._ready: Model | None = None
        self._users = 0
        self._turn = asyncio.Condition()

    @asynccontextmanager
    async def serving(self, job: Job, model: Model) -> AsyncIterator[Model]:
        """The model with the address at which it answers."""
        async with self._turn:
            await self._turn.wait_for(lambda: not self._users or self._is_serving(model))
            served = self._ready if self._ready and self._is_serving(model) else await self._start(job, model)
            self._users += 1
        try:
            yield served
        finally:
            self._users -= 1
            async with self._turn:
                self._turn.notify_all()

    async def close(self) -> None:
        process, self._process, self._ready = self._process, None, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate(b"")

    def _is_serving(self, model: Model) -> bool:
        alive = self._process is not None and self._process.returncode is None
        return alive and self._ready is not None and self._ready.name == model.name

    async def _start(self, job: Job, model: Model) -> Model:
        if not install.is_installed():
            raise ModelUnusable(_("the embedded runtime is missing. Run `{install}`").format(install=install.command()))
        await self.close()
        if model.name == EMBEDDED:
            await job.services.store.write(_introduce, job)
        self._folder.mkdir(parents=True, exist_ok=True)
        order = {"source": model.id, "folder": str(self._folder), "context": model.context_tokens, "slots": self._slots}
        with (self._folder / "server.log").open("wb") as log:
            self._process = process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "core.models.embedded.child", json.dumps(order)),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env={**os.environ, "LLAMA_API_KEY": self._key},
                start_new_session=True,  # Ctrl-C in a terminal is for Moot.
            )
        try:
            address = await _follow(job, model, process)
        except BaseException:
            await self.close()
            raise
        self._ready = replace(model, base_url=f"{address}/v1", api_key=self._key)
        return self._ready


async def _follow(job: Job, model: Model, process: asyncio.subprocess.Process) -> str:
    """Relay the child's reports until it gives its address."""
    assert process.stdout is not None
    publish, conversation = job.services.store.bus.publish, job.caller.conversation
    announced = False
    try:
        async for line in process.stdout:
            report = json.loads(line)
            if "address" in report:
                return str(report["address"])
            if "error" in report:
                raise ModelUnusable(report["error"])
            job.pause_if_draining()
            size = f"{(report['total'] or 0) / 1e9:.1f} GB"
            if report["stage"] == "download" and not announced:
                announced = True
                text = _("I am fetching the model `{model}`: {size}, once. A broken download resumes.")
                await job.say(f"download/{secrets.token_hex(4)}", Reply(text.format(model=model.id, size=size)))
            text = _(_STAGES[report["stage"]]).format(model=model.id, size=size)
            publish(conversation, Notice("embedded", text, report["done"], report["total"]))
    finally:
        publish(conversation, Notice("embedded", ""))
    raise ModelUnusable(_("it did not start; `server.log` in the models folder says why"))


def _introduce(tx: Transaction, job: Job) -> None:
    if marks.get(tx, "embedded/introduced") is None:
        lifecycle.hold(tx, job.record)
        marks.put(tx, "embedded/introduced", 1)
        text = _(
            "This runs on the embedded model, which is small: it shows how Moot works, but do not rely on its "
            "judgement. For a stronger one, set `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, or run `moot init`."
        )
        lifecycle.say(tx, job.record, Reply(text))
