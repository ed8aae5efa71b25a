"""The child process: gets the model ready, then serves it on loopback. It reports in lines of JSON."""

import json
import os
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import TextIO

from core.models.embedded.prepare import prepare


class Reporter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._last = ("", 0.0)

    def send(self, **report: object) -> None:
        print(json.dumps(report), file=self._stream, flush=True)

    def progress(self, stage: str, done: int | None = None, total: int | None = None) -> None:
        if stage != self._last[0] or done == total or time.monotonic() > self._last[1] + 0.25:
            self._last = (stage, time.monotonic())
            self.send(stage=stage, done=done, total=total)


def serve(path: Path, context: int, slots: int, reporter: Reporter) -> None:
    import xllamacpp

    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(path)
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = 0
    parameters.api_keys = [os.environ["LLAMA_API_KEY"]]
    parameters.ui = False
    parameters.n_parallel = slots
    parameters.n_ctx = context * slots
    parameters.cache_ram_mib = 1024
    if (cores := _usable_cores()) <= 4:  # llama.cpp counts physical cores, which on a small virtual machine is one.
        parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = cores
    server = xllamacpp.Server(parameters)
    reporter.send(address=server.listening_address)
    threading.Event().wait()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    order = json.loads(sys.argv[1])
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reporter = Reporter(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)  # Whatever the libraries print belongs in the log, not among the reports.
    try:
        path = prepare(order["source"], Path(order["folder"]), reporter.progress)
        reporter.progress("load")
        serve(path, order["context"], order["slots"], reporter)
    except Exception as error:
        traceback.print_exc()
        reporter.send(error=(str(error).splitlines() or [repr(error)])[0][:500])


if __name__ == "__main__":
    main()
