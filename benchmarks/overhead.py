"""What Moot itself costs: start time, idle memory, and CPU per message over HTTP against an instant model.

It runs the real `moot serve`, with durable commits, on loopback. Only the rate limit is turned off.
"""

import argparse
import asyncio
import json
import os
import platform
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

from moot.home import Home

TOKEN = "benchmark-token"
CHUNKS = [
    {"choices": [{"delta": {"content": "Hello! How can I help?"}}]},
    {"choices": [{"delta": {}, "finish_reason": "stop"}]},
    {"choices": [], "usage": {"prompt_tokens": 500, "completion_tokens": 7}},
]
STREAM = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in CHUNKS) + "data: [DONE]\n\n"


@asynccontextmanager
async def instant_model(request_sizes: list[int]) -> AsyncIterator[str]:
    async def complete(request: web.Request) -> web.Response:
        request_sizes.append(len(await request.read()))
        return web.Response(text=STREAM, content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        await runner.cleanup()


@dataclass
class Server:
    process: psutil.Process
    url: str
    http: aiohttp.ClientSession

    async def say(self, session: str) -> float:
        """Returns the seconds until the answer."""
        began = time.perf_counter()
        body = {"message": {"session_id": session, "user_id": session, "content": {"text": "hello"}}}
        async with self.http.post(f"{self.url}/api/v1/process", json=body) as response:
            if (answer := await response.json())["status"] != "success":
                raise RuntimeError(answer)
        return time.perf_counter() - began

    def cpu(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system

    def memory(self) -> float:
        return self.process.memory_info().rss / 2**20


@asynccontextmanager
async def serve(home: Path, model_url: str) -> AsyncIterator[Server]:
    environment = os.environ | {
        "MOOT_HOME": str(home),
        "MOOT_MODEL__NAME": "openai/instant",
        "MOOT_MODEL__BASE_URL": model_url,
        "MOOT_HTTP__PORT": "0",
        "MOOT_HTTP__TOKEN": TOKEN,
        "MOOT_ACCESS__RATE_PER_MINUTE": "0",
    }
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "moot", "serve", env=environment, stderr=asyncio.subprocess.PIPE
    )
    try:
        assert process.stderr is not None
        while b"Listening" not in (line := await process.stderr.readline()):
            if not line:
                raise RuntimeError("`moot serve` did not start")
        owner = Home(home).owner()
        assert owner is not None and owner.url is not None
        async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as http:
            yield Server(psutil.Process(process.pid), owner.url, http)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


async def measure(folder: Path, starts: int, messages: int) -> dict[str, float]:
    sizes: list[int] = []
    async with instant_model(sizes) as model_url:
        seconds = []
        for _start in range(1 + starts):
            began = time.perf_counter()
            async with serve(folder, model_url) as server:
                await server.say("first")
                seconds.append(time.perf_counter() - began)

        async with serve(folder, model_url) as server:
            for chat in range(5):
                await server.say(f"chat{chat}")
            cpu = server.cpu()
            await asyncio.sleep(3)
            idle_cpu, idle_memory = (server.cpu() - cpu) / 3, server.memory()

            cpu = server.cpu()
            latencies = [await server.say(f"chat{number % 5}") for number in range(messages)]
            cpu = server.cpu() - cpu
            burst = max(await asyncio.gather(*(server.say(f"burst{number}") for number in range(100))))
            return {
                "Start to first reply, s (median)": statistics.median(seconds[1:]),
                "The same on a new home, s": seconds[0],
                "Idle memory after a first reply, MiB": idle_memory,
                "Idle CPU, %": 100 * idle_cpu,
                "CPU per message, ms": 1000 * cpu / messages,
                "Message to reply, p50 ms": 1000 * statistics.median(latencies),
                "Burst from 100 chats, messages/s": 100 / burst,
                "Memory after all that, MiB": server.memory(),
                'Request for "hello", bytes': sizes[0],
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--messages", type=int, default=500, help="sent in turn across five chats")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(Path(folder), options.starts, options.messages))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name, figure in figures.items():
        print(f"{name:<40}{figure:>10.2f}")


if __name__ == "__main__":
    main()
