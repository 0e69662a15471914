import gc
import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from recflect.cli import cli as recflect_cli
from recflect.data.synthetic import synthetic_shop
from recflect.store.store import Store
from recflect.tui.app import Browser
from tests.server import Server
from tests.tui.driver import Driver

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

DATA_VARIABLE = "RECFLECT_TEST_DATA"
SHARED_DATA = os.environ.get(DATA_VARIABLE) and Path(os.environ[DATA_VARIABLE]).resolve()


def pytest_configure():
    """Each worker keeps to one core. Otherwise the engine's threads fight the other worker, and crawl."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if worker and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(worker.removeprefix("gw")) % len(cores)]})


def pytest_collection_finish():
    """Otherwise each full collection of garbage walks through all of PyTorch, Ray and LangChain."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test gets an empty folder, and none of the developer's keys or servers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("recflect.models.client.FIRST_RETRY_SECONDS", 0.005)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def cli():
    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(recflect_cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def shop():
    return synthetic_shop(0)


@pytest.fixture
def shared_data():
    if not (SHARED_DATA and SHARED_DATA.is_dir()):
        pytest.skip(f"{DATA_VARIABLE} names no folder of public data sets")
    return SHARED_DATA


@pytest.fixture
def browse():
    @asynccontextmanager
    async def start(size=(80, 24), run=None):
        with Store("recflect.db", create=True) as store:
            async with Browser(store, run).run_test(size=size, notifications=True) as pilot:
                await pilot.pause()
                yield Driver(pilot)

    return start
