"""A refreshed trace on the screen, and what can be done from it."""

import pytest

import recflect
from recflect.core.progress import Progress
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.evaluation.jobs.fork.write import Watcher, write_fork
from recflect.evaluation.jobs.suite.saving import save_suite
from recflect.models.session import start_servers
from recflect.store.store import Store
from recflect.tui.screens.trace import TraceScreen


@pytest.fixture
def traces(server):
    """One of each perturbation. That of `dropout` was mended."""
    recflect.compare(**server.settings, agents="refresh", users=4, perturbations="next,dropout", severities="5")
    shown = [recflect.show(each["trace"]) for each in recflect.cases()]
    mended = (
        each for each in shown if [step["node"] for step in each["steps"][:3]] == ["previous", "reflect", "refine"]
    )
    return {"next": next(e for e in shown if e["perturbation"] == "next"), "dropout": next(mended)}


async def test_it_shows_what_changed_the_claim_that_it_broke_and_the_edit(traces, browse):
    async with browse() as ui:
        await ui.app.push_screen(TraceScreen([traces["dropout"]["trace"]], 0))
        for key, wanted in (("home", "history: − Trail Helmet"), ("right", "is not in the history"), ("right", "{+")):
            assert wanted in await ui.press(key)


async def test_a_fork_that_turns_a_cited_row_into_a_dislike_changes_the_text(traces):
    with Store("recflect.db") as store:
        record = store.traces.record(traces["next"]["trace"])
        row = record.case.history[place := record.result.audit.rows[0]]
        fork = Fork.at(store, record, 0).with_row(place, row.item.title, "|".join(row.item.categories), "1")
        with start_servers(fork.settings, Progress()) as servers:
            new = await write_fork(store, fork, store.runs.catalogue(1), servers, Watcher(*[lambda *_: None] * 3))
        forked = store.traces.record(new)
    assert forked.result.scores.robustness < 1 and forked.clean.text == record.result.text


def test_a_case_of_next_is_saved_and_replayed_beside_its_own_clean_case(server, traces):
    with Store("recflect.db") as store:
        save_suite(store, [each["trace"] for each in traces.values()], "suite.json")
    replayed = recflect.compare(**server.settings, suite="suite.json", agents="refresh")["suite"]
    assert len(replayed) == 4 and not [each for each in replayed if "false" in each["breaks"]]
