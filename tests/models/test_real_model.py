"""The smallest real model, end to end."""

import json
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

import recflect
from recflect.core.progress import Progress
from recflect.models.embedded.weights import gguf_file

pytestmark = pytest.mark.real_model
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_comparison_on_the_embedded_engine():
    report = recflect.compare(model=MODEL, users=1, rotate=True, perturbations="noise", window=5, embeddings=True)
    reflective = report["agents"]["reflective"]
    assert (report["status"], reflective["scored"]) == ("complete", 1)
    assert 0 < reflective["embedding"]["mean"] <= 1
    trace = recflect.show(2)
    # A model that was converted wrongly writes noise, and can't name the item.
    assert trace["item"]["title"] in trace["text"]
    # The model fails its exam as a reflector, so the check decides.
    assert trace["steps"][1]["verdict"] in ("accept", "reject") and not trace["steps"][1]["call"]


def test_exact_mode_repeats_itself_from_a_gguf_file():
    settings = {
        "model": gguf_file(MODEL, Progress()),
        "agent": "informed-pass",
        "window": 5,
        "exact": True,
        "cache": False,
    }
    first, second = (recflect.explain(**settings)["steps"][0]["call"] for _ in range(2))
    assert not second["cached"]
    assert first["reply"]["text"] == second["reply"]["text"] != ""


def test_the_engine_wants_its_key_and_ends_with_a_killed_parent():
    code = (
        "import pathlib, sys, time; from recflect.models.embedded.engine import serve\n"
        "with serve(pathlib.Path(sys.argv[1]), 1) as (url, key): print(url, flush=True); time.sleep(120)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, gguf_file(MODEL, Progress())], stdout=subprocess.PIPE, text=True
    ) as parent:
        url = parent.stdout.readline().strip()
        try:
            with pytest.raises(urllib.error.HTTPError, match="401"):
                urllib.request.urlopen(f"{url}/chat/completions", json.dumps({"messages": []}).encode())
        finally:
            parent.kill()
    port = int(url.removesuffix("/v1").rpartition(":")[2])
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.05)
    pytest.fail("the engine outlived its parent")


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_an_interrupted_conversion_leaves_nothing_broken(tmp_path, monkeypatch):
    from huggingface_hub import constants

    gguf_file(MODEL, Progress())
    monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    code = f"from recflect.models.embedded.weights import Progress, gguf_file; gguf_file({MODEL!r}, Progress())"
    with subprocess.Popen([sys.executable, "-c", code]) as first:
        while not list(tmp_path.glob("recflect/*.partial")) and first.poll() is None:
            time.sleep(0.002)
        first.kill()
    assert list(tmp_path.glob("recflect/*.partial"))
    assert not list(tmp_path.glob("recflect/*.gguf"))
    assert gguf_file(MODEL, Progress()).stat().st_size > 100_000_000
    assert not list(tmp_path.glob("recflect/*.partial"))


def test_a_damaged_gguf_file_is_named(cli):
    Path("bad.gguf").write_bytes(b"GGUF" + bytes(100))
    assert "can't load bad.gguf" in cli("explain", "--model", "bad.gguf", status=3).stderr


def test_embeddings_know_a_paraphrase_from_another_subject():
    from recflect.models.embeddings import Embedder

    embedder = Embedder()
    assert embedder.similarity("You love funny films.", "Comedies are your favourite movies.") > 0.6
    assert embedder.similarity("You love funny films.", "The kettle is made of steel.") < 0.2
