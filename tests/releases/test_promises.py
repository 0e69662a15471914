import json
import tarfile
from pathlib import Path

import pytest

from tests.releases.record import HERE, interface, stored


@pytest.fixture(params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def release(request):
    with tarfile.open(request.param) as archive:
        archive.extractall("release", filter="data")
    return Path("release").resolve()


def as_then(now, then):
    """Today's JSON without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return pytest.approx(now) if isinstance(now, float) else now


@pytest.mark.real_model
def test_every_released_flag_argument_and_json_key_is_still_there(release, server):
    assert set((release / "interface.txt").read_text().splitlines()) - interface(server) == set()


def test_a_released_store_opens_whole(release, monkeypatch):
    monkeypatch.chdir(release)
    then = json.loads(Path("stored.json").read_text())
    assert {each["run"]["job"] for each in then} == {"compare", "reviews", "teach", "ctr"}
    assert as_then(stored(), then) == then


def test_a_released_pack_still_renders(release, cli):
    assert ["is sound" in cli("prompts", "check", pack).stdout for pack in release.glob("packs/*")] == [True] * 4
