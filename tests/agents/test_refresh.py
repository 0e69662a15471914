"""A previous text stands, is mended or is written anew, and costs a call only when it must."""

from pathlib import Path

import pytest

import recflect
from tests.server import approves, knows_the_exam, last, node

HEAT, ALIEN = {"title": "Heat", "rating": 5}, {"title": "Alien", "rating": 5}
OTHERS = [{"title": title, "rating": 4} for title in ("Tootsie", "Vertigo", "Casablanca", "Gandhi", "Amadeus", "Rocky")]
HISTORY, FARGO, JAWS = [*OTHERS, HEAT, ALIEN], "Fargo", {"title": "Jaws", "rating": 4}
BOTH, ONE, ANEW = (
    "Try Fargo. You loved Heat. You loved Alien.",
    "You loved Heat, so try Fargo.",
    "You liked Rocky, so try Fargo.",
)
VAGUE = "You loved Heat. Your taste for twisty plots makes Fargo a fit."


@pytest.fixture
def refresh(server):
    """Write `text`, then refresh it for a changed history. Returns the result, and the steps that called the model."""

    def run(text, history, revision="", as_text=False, **settings):
        answers = {"reason": text}

        def script(request):
            if "response_format" in request:
                return approves(request)
            return revision if "Edit the text below" in last(request) else answers["reason"]

        server.script = script
        with recflect.Explainer(**server.settings, prompts="natural", **settings) as explainer:
            first = explainer.explain(HISTORY, FARGO)
            assert first.text == text
            answers["reason"], before = ANEW, len(server.requests)
            result = explainer.explain(history, FARGO, previous=first.text if as_text else first)
        return result, [node(each) for each in server.requests[before:]]

    return run


@pytest.mark.parametrize("as_text", [False, True])
def test_a_text_that_still_holds_stands_with_no_call_even_past_the_window(server, refresh, as_text):
    server.examinee = knows_the_exam
    later = [{"title": f"Sequel {letter}", "rating": 5} for letter in "ABCDEFGH"]
    result, calls = refresh(BOTH, [*HISTORY, *later], as_text=as_text, window=6, judge_model="judge")
    assert (result.text, result.change, result.safe, calls) == (BOTH, "kept", True, [])


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("history", [[*OTHERS, HEAT], [*OTHERS, HEAT, ALIEN | {"rating": 1}]])
def test_only_the_claim_that_went_false_is_mended(refresh, history, as_text):
    result, _ = refresh(BOTH, history, "You liked Rocky.", as_text)
    assert (result.text, result.change, result.safe) == ("Try Fargo. You loved Heat. You liked Rocky.", "mended", True)


def test_your_latest_is_mended_when_a_row_is_added(refresh):
    result, _ = refresh("Your latest film was Alien. Try Fargo.", [*HISTORY, JAWS], "Your latest film was Jaws.")
    assert (result.text, result.change) == ("Your latest film was Jaws. Try Fargo.", "mended")


def test_a_row_that_is_gone_is_found_where_no_claim_can_be_read(refresh):
    text = "Try Fargo. You loved Heat. Alien left its mark on you."
    assert refresh(text, [*OTHERS, HEAT], "Alien left its mark on you.")[0].text == "Try Fargo. You loved Heat."


@pytest.mark.parametrize("as_text", [False, True])
def test_a_text_whose_reason_is_gone_is_written_anew(refresh, as_text):
    result, calls = refresh(ONE, [*OTHERS, ALIEN], as_text=as_text)
    assert (result.text, result.change, len(calls)) == (ANEW, "new", 1)


def test_a_strangers_history_gets_a_new_text_though_it_has_the_cited_row(refresh):
    stranger = [HEAT, JAWS]
    assert refresh(ONE, stranger)[0].change == "new"
    assert refresh(ONE, [row | {"rating": 5} for row in HISTORY])[0].change == "kept"


def test_a_text_that_cannot_be_mended_is_written_anew(refresh):
    text = "Heat and Alien, which you loved, lead to Fargo."
    assert refresh(text, [*OTHERS, HEAT], text)[0].text == ANEW


@pytest.mark.parametrize(("revision", "change", "safe"), [("Try Fargo.", "kept", False), (ONE, "mended", True)])
def test_a_text_that_never_gave_a_reason_gets_one_revision_and_is_not_written_anew(server, revision, change, safe):
    server.script = lambda request: "Try Fargo."
    with recflect.Explainer(**server.settings, prompts="natural") as explainer:
        first = explainer.explain(HISTORY, FARGO)
        server.script, before = lambda request: revision, len(server.requests)
        result = explainer.explain([*HISTORY, JAWS], FARGO, previous=first)
    assert (first.safe, result.change, result.safe, len(server.requests) - before) == (False, change, safe, 1)


@pytest.mark.parametrize(
    ("text", "history", "calls"),
    [
        (VAGUE, [*HISTORY, JAWS], []),
        (ONE, [*HISTORY, {"title": FARGO, "rating": 4}], ["judge"]),
        (VAGUE, [*OTHERS[1:], HEAT, ALIEN], ["judge"]),
        ("Dein letzter Film war Alien, deshalb passt Fargo sehr gut zu dir.", HISTORY, []),
        ("Dein letzter Film war Alien, deshalb passt Fargo sehr gut zu dir.", [*HISTORY, JAWS], ["judge"]),
    ],
)
def test_an_unread_text_is_judged_again_only_if_its_ground_has_moved(server, refresh, text, history, calls):
    server.examinee = knows_the_exam
    result, made = refresh(text, history, judge_model="judge")
    assert (result.change, result.safe, made) == ("kept", True, calls)


def test_an_agent_that_cannot_mend_writes_anew(server):
    with recflect.Explainer(agent=lambda case: ANEW) as explainer:
        kept, new = (explainer.explain(each, FARGO, previous=BOTH) for each in (HISTORY, [*OTHERS, HEAT]))
        with pytest.raises(recflect.InputError, match="previous"):
            explainer.explain(HISTORY, FARGO, previous=7)
    assert [(each.text, each.change) for each in (kept, new)] == [(BOTH, "kept"), (ANEW, "new")]


@pytest.mark.parametrize("form", ["{}", '"{}"'])
def test_a_title_that_has_gone_is_not_found_again_in_its_sequel(server, form):
    first, sequel = ({"title": title, "rating": 5} for title in ("Toy Story", "Toy Story 2"))
    gone, stays = (f"You loved {form.format(each['title'])}." for each in (first, sequel))
    server.play(f"{stays} {gone} Try Fargo.", "You loved Rocky.")
    with recflect.Explainer(**server.settings, prompts="natural", agent="check-only", evidence="keep") as explainer:
        before = explainer.explain([*OTHERS, first, sequel], FARGO)
        after = explainer.explain([*OTHERS, sequel], FARGO, previous=before)
    assert (after.text, after.change, after.safe) == (f"{stays} You loved Rocky. Try Fargo.", "mended", True)


def test_half_an_emoji_in_a_previous_text_is_no_error(server):
    with recflect.Explainer(**server.settings, agent="stale") as explainer:
        assert explainer.explain(HISTORY, FARGO, previous=f"{ONE} \ud83d").text.startswith(ONE)


def test_the_word_passage_in_a_template_does_not_splice_its_reply_in(server):
    Path("mine").mkdir()
    Path("mine/pack.toml").write_text('parent = "natural"\nevidence = "keep"')
    Path("mine/refine.txt").write_text("Rewrite this passage in full: {{ draft }}")
    server.play("You hated Heat. Try Fargo tonight.", ONE)
    with recflect.Explainer(**server.settings, prompts="mine", agent="check-only") as explainer:
        assert explainer.explain(HISTORY, FARGO).text == ONE
