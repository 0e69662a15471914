import shutil

import pytest

import recflect
from tests.server import Server, knows_the_exam


@pytest.fixture(scope="session")
def _finished_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("tui") / "recflect.db"
    with Server(examinee=knows_the_exam) as server:
        recflect.compare(**server.settings, db=path, perturbations="noise,drift", severities="1,5", concurrency=1)
    return path


@pytest.fixture
def stored_run(_finished_run):
    return shutil.copy(_finished_run, "recflect.db")
