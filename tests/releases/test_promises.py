import json
import tarfile
from pathlib import Path

import pytest

import recflect
from tests.releases.record import HERE, interface, stored
from tests.server import careless

ARCHIVES = sorted(HERE.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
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


def without_corrected(then, now):
    """Take from `then` the figures that were wrong in 0.1.0, once they are seen to have moved the right way.

    They are the bounds of an interval of no width, and a p of the t test that the exact test does not bear out.
    """
    if isinstance(then, list):
        return list(map(without_corrected, then, now)) if len(then) == len(now) else then
    if not isinstance(then, dict) or not isinstance(now, dict):
        return then
    wrong = set()
    if then.get("low") is not None and then["low"] == then["high"] and now["low"] != now["high"]:
        assert now["low"] <= then["mean"] <= now["high"]
        wrong |= {"low", "high"}
    if then.get("p") is not None and now["p"] > then["p"] + 1e-9:
        assert (now["p"] * 2 ** now["users"]).is_integer()
        assert now["p_holm"] >= then["p_holm"]
        wrong |= {"p", "p_holm"}
    return {key: without_corrected(each, now.get(key)) for key, each in then.items() if key not in wrong}


@pytest.mark.real_model
def test_every_released_flag_argument_and_json_key_is_still_there(server):
    today = interface(server)
    for path in ARCHIVES:
        with tarfile.open(path) as archive:
            assert set(archive.extractfile("./interface.txt").read().decode().splitlines()) - today == set()


def test_a_released_store_opens_whole(release, monkeypatch):
    monkeypatch.chdir(release)
    then = json.loads(Path("stored.json").read_text())
    assert {each["run"]["job"] for each in then} >= {"compare", "reviews", "teach", "ctr"}
    now = stored()
    then = without_corrected(then, now)
    assert as_then(now, then) == then
    assert {each["report"]["winner"] for each in now if each["run"]["job"] == "compare"} == {None}


def test_a_released_pack_still_renders(release, cli):
    packs = list(release.glob("packs/*"))
    assert len(packs) >= 4 and all("is sound" in cli("prompts", "check", pack).stdout for pack in packs)


@pytest.mark.parametrize("release", ARCHIVES[1:], indirect=True, ids=lambda path: path.name)  # 0.1.0 had no suites
def test_a_released_suite_still_breaks_the_agent_that_it_was_found_on(release, server):
    server.script = careless
    saved = json.loads((release / "suite.json").read_text())
    replayed = recflect.compare(suite=release / "suite.json", agents="single-pass", **server.settings)["suite"]
    assert {each["user"] for each in replayed if each["broken"]} == {each["user"] for each in saved["users"]}
