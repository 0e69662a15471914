"""The library leaves the program that imports it as it was, and uploads nothing."""

import asyncio
import csv
import gc
import json
import multiprocessing
import os
import subprocess
import sys
import weakref

import pytest

import recflect
from tests.app.test_explainer import HISTORY, ITEM, TRUE
from tests.data.samples import write_log
from tests.server import Raw, Server

TRACED = """
import sys, recflect
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.langchain import wait_for_all_tracers

model = {"base_url": sys.argv[1], "model": "scripted"}
own = RunnableLambda(lambda case: "Fine.", name="their-agent")
recflect.compare(agents=[own], users=2, perturbations="noise", langsmith=sys.argv[2] == "asked")
with recflect.Explainer(**model) as explainer:
    explainer.explain([{"title": "Private Film", "rating": 5}], "Heat")
RunnableLambda(len, name="the-host").invoke("its own work")
wait_for_all_tracers()
"""


@pytest.mark.parametrize("asked", [False, True])
def test_langsmith_gets_the_hosts_own_traces_and_ours_only_if_asked(server, asked):
    with Server() as langsmith:
        langsmith.files["/info"] = Raw({"version": "0.1"})
        tracing = {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": langsmith.origin, "LANGSMITH_API_KEY": "key"}
        command = [sys.executable, "-c", TRACED, server.url, "asked" if asked else "unasked"]
        subprocess.run(command, env=os.environ | tracing, check=True, timeout=120)
        uploaded = json.dumps(langsmith.requests)
    assert ("the-host" in uploaded, "their-agent" in uploaded, "Private Film" in uploaded) == (True, asked, False)


async def test_the_collector_and_the_csv_module_are_left_as_they_were(server):
    def state():
        kept = {name: value for name, value in os.environ.items() if not name.startswith("KMP_")}  # scikit-learn's
        return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), csv.field_size_limit(), kept

    before, settings = state(), {"data": write_log("log.csv"), "users": 2, **server.settings}
    await asyncio.gather(recflect.acompare(**settings), recflect.acompare(**settings, db="other.db"))
    after = state()
    assert after[:2] + after[3:] == before[:2] + before[3:]
    assert 0 < after[2] <= before[2]  # the tests freeze what they have imported


def test_a_rule_is_not_kept_after_its_check():
    kept = weakref.WeakSet()
    for _ in range(3):
        kept.add(rule := lambda text, case: None)
        recflect.check(TRUE, HISTORY, ITEM, rules=[rule])
    del rule
    gc.collect()
    assert not kept


def test_a_check_needs_no_temporary_folder():
    text = "Te gustará mucho esta película — es justo para ti."
    language = f"recflect.check({text!r}, {HISTORY}, {ITEM}).language"
    code = f"import tempfile, recflect; tempfile.tempdir = 'gone'; print({language})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "es\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_told_why_it_cannot_explain(server):
    def child():
        with pytest.raises(recflect.RecflectError, match="forked"):
            explainer.explain(HISTORY, ITEM, deadline=1)
        explainer.close()

    server.play(TRUE)
    with recflect.Explainer(**server.settings) as explainer:
        (process := multiprocessing.get_context("fork").Process(target=child, daemon=True)).start()
        process.join(30)
        assert (process.exitcode, explainer.explain(HISTORY, ITEM).safe) == (0, True)
