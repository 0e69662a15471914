import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import recflect
from recflect.data.load import load_dataset
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.jobs.reviews.cases import simple_and_hard
from recflect.evaluation.metrics.rouge import rouge1, rouge_l
from tests.data.samples import ROWS, with_reviews, write_dense_log, write_log
from tests.server import careless, last

TEXTS = st.lists(st.sampled_from(["I", "love", "it", "It's", "5", "no_ads", "-", "LOVE!", ""]), max_size=12).map(
    " ".join
)
LOG = {"data": "log.csv", "pool": "all"}


def reviewer(request):
    """Always polite at first; frank when it is told to be."""
    if "\nFindings: " in last(request):
        return careless(request)
    return "I hate it" if ", disappointed." in last(request) else "I love it"


@pytest.fixture(autouse=True)
def _reviews(server):
    server.script = reviewer
    write_log("log.csv", with_reviews())


@given(TEXTS, TEXTS)
def test_rouge_equals_the_rouge_score_package(truth, text):
    theirs = RougeScorer(["rouge1", "rougeL"]).score(truth, text)
    assert (rouge1(truth, text), rouge_l(truth, text)) == pytest.approx(
        (theirs["rouge1"].fmeasure, theirs["rougeL"].fmeasure)
    )


def test_the_true_review_reaches_no_prompt_and_injected_rows_have_reviews(server):
    report = recflect.compare(**server.settings, **LOG, task="review", users=4, perturbations="noise,drift,shuffle")
    assert report["agents"]["reflective"]["scored"] == 12
    for trace in (recflect.show(case["trace"]) for case in recflect.cases()):
        assert (trace["task"], trace["generated"]) == ("review", True)
        assert trace["truth"].split()[-1] not in json.dumps([trace["steps"], trace["history"]])
        assert all(row["review"] for row in trace["history"])
    assert trace["truth"].split()[-1] not in recflect.Workbench().shared_trace(trace["trace"], with_messages=True)


def test_a_repeated_text_is_no_target_and_ties_go_by_file_order():
    rows = [{**row, "timestamp": 1_700_000_000} for row in with_reviews()]
    rows[7]["review"] = rows[0]["review"].upper() + "!"
    write_log("log.csv", rows)
    settings = CompareSettings.of({**LOG, "task": "review"})
    simple = {
        case.user: case for case in simple_and_hard(load_dataset(settings), settings, 99) if case.kind == "simple"
    }
    assert "u0" not in simple
    assert simple["u1"].truth == rows[15]["review"]
    assert [row.review for row in simple["u1"].inputs.history] == [row["review"] for row in rows[10:15]]


def test_the_informed_prompt_holds_the_reviews_nearest_in_rating(server):
    ratings = [1, 2, 5, 3, 5, 1]
    rows = [
        {**row, "rating": stars, "review": f"Text{at}."}
        for at, (row, stars) in enumerate(zip(ROWS, ratings, strict=False))
    ]
    write_log("log.csv", rows + with_reviews()[8:])
    recflect.explain(**server.settings, **LOG, task="review", agent="informed-pass", user="u0")
    assert re.findall(r"Text\d", last(server.requests[0])) == ["Text1", "Text0"]


@pytest.mark.parametrize(
    ("edit", "ending"), [("I hate the photos.", " I hate the photos."), ("I love the photos!", "")]
)
def test_reflection_edits_or_cuts_the_sentence_at_fault_and_keeps_the_rest(server, edit, ending):
    draft = "I got the spring issue. I love the great photos."
    server.script = lambda request: edit if "\nFlaw: " in last(request) else draft
    write_log("log.csv", [{**row, "rating": 1} if at == 7 else row for at, row in enumerate(with_reviews())])
    written = recflect.explain(**server.settings, **LOG, task="review", agent="check-only", user="u0")
    assert written["text"] == "I got the spring issue." + ending


@pytest.mark.real_model
def test_near_repeats_are_counted_and_left_out_of_one_figure(server):
    rows = [{**row, "rating": 5, "review": f"word{at}"} for at, row in enumerate(ROWS)]
    rows[6]["review"], rows[7]["review"] = "one two three four", "one two three five"
    rows[15] |= {"rating": 1, "review": "Wonderful, if you love adverts."}
    write_log("log.csv", rows)
    found = recflect.reviews(**server.settings, **LOG, agents="single-pass")
    baseline = found["agents"]["last-review"]["simple"]
    assert found["targets"]["simple"]["repeats"] == 1
    assert baseline["rougeL"]["mean"] == pytest.approx(0.75 / 12)
    assert baseline["rougeL_without_repeats"]["mean"] == 0
    assert (found["targets"]["hard"]["wrong_tone"]["mean"], found["hard"]["wrong_tone"]["mean"]) == (1, 1)


@pytest.mark.real_model
def test_reflection_mends_the_polite_review_and_the_ablation_is_paired(server, cli):
    found = json.loads(cli("reviews", *server.flags, "--data", "log.csv", "--pool", "all", "--json").stdout)
    assert (found["simple"]["cases"], found["hard"]["cases"]) == (12, 20)
    hard = {name: sets["hard"] for name, sets in found["agents"].items()}
    assert hard["single-pass"]["findings"] == {"wrong-tone": 20}
    assert hard["single-pass"]["rouge1"]["mean"] == pytest.approx(0.5)  # 2 words shared, of 3 and 5
    assert hard["reflective"]["rouge1"]["mean"] == pytest.approx(0.75)
    assert 0 < hard["last-review"]["rougeL"]["mean"] < 0.75
    assert recflect.report() == recflect.resume() == found

    server.requests.clear()
    recflect.reviews(**server.settings, **LOG, ratings=False, window=2)
    assert not any("/5" in last(request) or "disappointed" in last(request) for request in server.requests)
    gap = next(d for d in recflect.diff(1, 2)["differences"] if d["agent"].startswith("refl") and d["set"] == "hard")
    assert gap["mean"] == pytest.approx(-0.25)


@pytest.mark.real_model
async def test_the_tui_shows_a_run_of_reviews(server):
    from recflect.store.store import Store
    from recflect.tui.app import Browser
    from tests.tui.driver import Driver

    recflect.reviews(**server.settings, **LOG, users=2)
    with Store("recflect.db") as store:
        async with Browser(store).run_test(size=(200, 50)) as pilot:
            ui = Driver(pilot)
            assert "The hard set" in await ui.press("enter")
            assert "The truth, never shown to the model: " in await ui.press("enter", "enter")


@pytest.mark.parametrize(("job", "status"), [("explain", 0), ("explain --task review", 2), ("teach --pool all", 2)])
def test_recommendations_that_a_job_cannot_use_are_refused(server, cli, job, status):
    write_log("log.csv", [{**row, "review": f"I read {row['title']}"} for row in write_dense_log("log.csv")])
    write_log("recs.csv", [{"user": "u0", "item": "new", "title": "Brand New"}])
    result = cli(*job.split(), *server.flags, "--data", "log.csv", "--recommendations", "recs.csv", status=status)
    assert ("no use for --recommendations" in result.stderr) == bool(status)


def test_a_log_without_reviews_is_refused(cli):
    write_log("log.csv", ROWS)
    assert "--columns review=NAME" in cli("reviews", "--data", "log.csv", status=2).stderr


def test_an_explanation_may_quote_the_user_but_not_misquote_them(server):
    def quoting(words):
        def script(request):
            said = words or last(request).rpartition('Wrote: "')[2][:-1]
            plain = {**request, "messages": [{"content": last(request).rpartition("\nWrote")[0]}]}
            return f'{careless(plain)} You wrote "{said}".'

        server.script = script
        return recflect.explain(**server.settings, data="log.csv", agent="informed-pass", cache=False)

    assert quoting("")["findings"] == []
    assert quoting("Best Thing Ever")["findings"][0]["rule"] == "misquoted"


@pytest.mark.parametrize(("house_style", "safe"), [("all", False), ("none", True)])
def test_the_editing_pack_starts_from_the_nearest_review_which_may_be_copied_if_the_style_allows(
    server, house_style, safe
):
    server.script = lambda request: re.search("Review: (.*)", last(request))[1]
    recflect.reviews(
        **server.settings, **LOG, users=4, prompts="editing", agents="single-pass", house_style=house_style
    )
    traces = [recflect.show(case["trace"]) for case in recflect.cases() if case["perturbation"] == "simple"]
    assert len(traces) == 4
    for trace in traces:
        same_rating = [row["review"] for row in trace["history"] if row["rating"] == trace["rating"]]
        assert (trace["text"], trace["safe"]) == (same_rating[-1], safe)
