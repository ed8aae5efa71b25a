import os

import pytest

from tests.fakes.model import FakeModel
from tests.harness import Command, Moot


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr[-1]}"
    return report


@pytest.fixture
async def model():
    server = FakeModel()
    await server.start()
    yield server
    await server.stop()
    assert not server.unpaired, "a request held a broken or unpaired tool call"


@pytest.fixture
async def start(tmp_path, model):
    """Start Moot in this process, with sections of settings as keyword arguments. Calling it again restarts it."""
    moot = Moot(tmp_path / "home", model)
    yield moot.start
    await moot.stop()


@pytest.fixture
async def moot(start):
    return await start()


@pytest.fixture
async def command(tmp_path, model):
    command = Command(tmp_path / "home", model)
    yield command
    await command.close()
