import asyncio

from core.jobs.runner import Ticket
from scheduler.inprocess import InProcessRunner
from tests.harness import until


async def test_jobs_that_are_one_crash_from_failing_run_one_at_a_time():
    started, release = [], asyncio.Event()

    async def run(job_id):
        started.append(job_id)
        await release.wait()

    runner = InProcessRunner(run, slots=10)
    for job_id, suspect in (("first suspect", True), ("second suspect", True), ("fresh", False)):
        runner.offer(Ticket(job_id, "someone", suspect=suspect))
    await until(lambda: "fresh" in started)
    assert started == ["first suspect", "fresh"]
    release.set()
    await until(lambda: "second suspect" in started)
    await runner.drain(1)
