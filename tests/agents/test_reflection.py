"""The reflect step in free prose, with a reflector that passes its exam."""

import json
from pathlib import Path

import pytest

import recflect
from tests.checks.test_prose import rows
from tests.server import approves, knows_the_exam, last, node, reading, under_review

HISTORY = rows(("Heat", "Crime", 5), ("Alien", "Horror", 5), ("Grease", "Musical", 1), ("Casino", "Crime", 5))
FARGO = {"title": "Fargo", "categories": ["Crime"]}
GOOD, WEAK = "You loved Heat, so try Fargo.", "You loved Alien, so try Fargo."
GERMAN = "Weil dir Heat so gut gefallen hat, wird dich Fargo ganz bestimmt auch begeistern."


@pytest.fixture
def explain(server):
    """The writer gives these texts in turn, and the reflector answers by `critic`."""

    def run(*texts, critic=approves, history=HISTORY, user=None, examinee=knows_the_exam, **settings):
        queue = list(texts)
        server.examinee = examinee
        server.script = lambda request: critic(request) if "response_format" in request else queue.pop(0)
        with recflect.Explainer(**{"prompts": "natural", **server.settings, **settings}) as explainer:
            return explainer.explain(history, FARGO, user=user)

    return run


def own_prompt(text):
    Path("mine").mkdir()
    Path("mine/reason.txt").write_text(f"### user\n{text}")
    return "mine"


def revision_request(server):
    return next(last(each) for each in server.requests if "Edit the text" in last(each))


def test_the_reflector_is_shown_the_draft_every_row_with_its_score_and_the_findings(explain, server):
    explain("You loved Grease, so try Fargo.", GOOD)
    shown = last(server.requests[1])
    assert all(f'"{row["title"]}"' in shown for row in HISTORY)
    assert '"Casino" (Crime) 5/5 [5.5, best]' in shown and 'rated "Grease" 1/5' in shown


def test_a_weak_reason_goes_back_with_the_critique_and_the_row_to_cite(explain, server):
    def critic(request):
        weak = under_review(request) == WEAK
        return (
            reading(request, weak=["Alien"], instead=[1], critique="Alien is a one-off.") if weak else approves(request)
        )

    result = explain(WEAK, GOOD, critic=critic)
    assert (result.text, result.safe, result.steps[1].text) == (GOOD, True, "Alien is a one-off.")
    assert [node(each) for each in server.requests][1::2] == ["critique", "critique"]
    assert "Alien is a one-off." in revision_request(server) and 'Give "Heat"' in revision_request(server)


def test_a_reflector_that_fails_its_exam_is_not_asked_and_the_check_weighs_the_reason(explain, server):
    result = explain(WEAK, GOOD, examinee=approves)
    assert (result.text, len(server.requests)) == (GOOD, 2)
    assert result.steps[1].findings[0].message.startswith('"Alien" is a weak reason')


def test_a_row_as_good_as_the_best_stands_where_there_is_no_log(explain):
    assert len(explain(GOOD, agent="check-only").steps) == 2


@pytest.mark.parametrize("judge", [{}, {"judge_model": "scripted"}])
def test_one_reading_is_paid_for_once_and_settles_safe(explain, server, judge):
    result = explain(GERMAN, **judge)
    assert (result.safe, len(server.requests)) == (True, 2)
    assert not explain(GERMAN, examinee=approves).safe


def test_an_explainer_that_is_given_the_exam_sits_none(server):
    server.examinee = knows_the_exam
    with recflect.Explainer(**server.settings) as first:
        kept = json.loads(json.dumps(first.exams))
    with recflect.Explainer(**server.settings, exams=kept) as second:
        second.explain(HISTORY, FARGO)
    assert len(server.exams) == 24


@pytest.mark.parametrize("objection", [{"false": ["loved"]}, {"critique": "It is too dull."}])
@pytest.mark.parametrize("judge", [{}, {"judge_model": "another"}])
def test_a_text_that_its_critic_last_rejected_is_not_safe(explain, objection, judge):
    def critic(request):
        return approves(request) if node(request) == "judge" else reading(request, **objection)

    result = explain(GOOD, GOOD.replace("try", "see"), critic=critic, **judge)
    assert [step.node for step in result.steps] == ["reason", "reflect", "refine", "reflect"]
    assert not result.safe


def test_a_report_has_the_auditors_verdict_for_every_agent(server):
    server.examinee = knows_the_exam
    server.script = lambda request: approves(request) if "response_format" in request else GERMAN
    agents = recflect.compare(users=2, perturbations="noise", prompts="natural", **server.settings)["agents"]
    assert [each["safe"]["mean"] for each in agents.values()] == [0, 0]


@pytest.mark.parametrize("text", ["You have never watched a horror film.", "Everything you have watched is crime."])
def test_a_claim_is_proved_on_rows_before_the_window_whatever_the_reflector_says(explain, server, text):
    old = rows(*((f"Old Fright {name}", "Horror", 4) for name in "XYZ"))
    history = [*old, *rows(*((f"Caper {chr(65 + n)}{n}", "Crime", 5) for n in range(20)))]
    result = explain(text, text, history=history, house_style="none")
    assert (result.audit.verdict, result.safe) == ("faulty", False)
    assert {node(each) for each in server.requests if "Old Fright" in json.dumps(each)} == {"critique"}


@pytest.mark.parametrize(
    "objection",
    [
        {"false": ["words that it lacks"], "weak": ["Heat"]},
        {"false": ["words that it lacks", "You live in Leeds"]},
        {"false": ["You live in Leeds"], "unfit": "Great question"},
    ],
)
def test_what_a_cut_could_not_take_out_still_makes_a_text_unsafe(explain, objection):
    def critic(request):
        answer = json.loads(reading(request, objection["false"], objection.get("weak", ())))
        if "unfit" in objection:
            answer["false_statements"].append({"span": objection["unfit"], "rule": "not-an-explanation"})
        return json.dumps(answer)

    text = f"Great question! {GOOD}" + " You live in Leeds." * ("weak" not in objection)
    assert not explain(text, text, critic=critic).safe


def test_a_models_span_does_not_match_inside_a_word(explain):
    text = "Fargo is a night at the theatre. You loved Heat."
    result = explain(text, text, critic=lambda request: reading(request, ["Heat"]))
    assert result.text == "Fargo is a night at the theatre."


def test_a_revision_may_not_swap_one_unread_claim_for_another(explain):
    draft = "You loved Grease, and you live with your two young sons in Boston, so try Fargo."
    revision = draft.replace("Grease", "Heat").replace("two", "ten")
    assert "ten" not in explain(draft, revision, agent="check-only").text


def test_refine_is_given_the_name_of_a_better_row_and_no_more_of_it(explain, server):
    history = [row | {"review": "A secret."} for row in HISTORY]
    pack = own_prompt("{{ history | map(attribute='name') | join(', ') }}. Why {{ item.name }}?")
    explain(WEAK, GOOD, history=history, prompts=pack)
    explain(WEAK, GOOD, history=history, prompts=pack, agent="check-only")
    assert 'Give "' in revision_request(server) and "secret" not in json.dumps(server.requests)


def test_a_row_is_not_taken_as_shown_for_its_letters_alone(explain, server):
    history = rows(("Heat", "Crime", 5), ("The Long Goodbye Again", "Crime", 5), ("The Long Goodbye Now", "Horror", 4))
    pack = own_prompt("At the theatre, they saw {{ history[-1] }}. Why {{ item }}?")
    explain("Try Fargo.", "Try Fargo.", history=history, prompts=pack, agent="check-only")
    assert 'Give "The Long Goodbye Now" as' in revision_request(server)


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [
        ("{{ history }} {{ item }}", set()),
        ("{{ history }} {% if user.town == 'x' %}near{% endif %}", {"TOWN"}),
        ("{% for row in history %}{{ row.name }} {{ row.columns.get('device', '') | lower }}{% endfor %}", {"DEVICE"}),
        ("{{ history }} {{ user }}", {"TOWN", "EMAIL"}),
    ],
)
def test_a_reflector_and_a_judge_get_only_the_columns_that_the_prompt_uses(explain, server, prompt, sent):
    history, user = (
        [row | {"device": "DEVICE", "phone": "PHONE"} for row in HISTORY],
        {"town": "TOWN", "email": "EMAIL"},
    )
    explain(GOOD, history=history, user=user, prompts=own_prompt(prompt), judge_model="another")
    assert [node(each) for each in server.requests[1:]] == ["critique", "judge"]
    for request in server.requests[1:]:
        assert {mark for mark in ("TOWN", "EMAIL", "DEVICE", "PHONE") if mark in json.dumps(request)} == sent


def test_refine_names_no_row_that_the_authors_prompt_hid(explain, server):
    def critic(request):
        return reading(request, ["a musical fan"], ["Alien"], [4], "Cite Casino.", 'They rated "Grease" 1/5.')

    pack = own_prompt("{{ history[:2] }} Why {{ item }}?")
    explain("As a musical fan who loved Alien, try Fargo.", GOOD, critic=critic, prompts=pack)
    assert "a musical fan" in revision_request(server)
    assert "Casino" not in revision_request(server) and "Grease" not in revision_request(server)


def test_refine_pushes_no_title_and_gives_no_orders_that_conflict(explain, server):
    pack = own_prompt("{{ history }}\nPraise this {{ item.categories[0] }} film, and never give its title.")
    explain("You loved Steel Rain, so try this one.", GOOD, agent="check-only", prompts=pack)
    asked = revision_request(server)
    assert "Fargo" not in asked and "Mention" not in asked


@pytest.mark.parametrize("agent", ["reflective", "self-critique"])
def test_refine_asks_about_no_rating_where_there_is_none(explain, server, agent):
    history = [{"title": row["title"], "categories": row["categories"]} for row in HISTORY]
    explain("Try Fargo.", "Try Fargo now.", critic=lambda _: "Reject.", history=history, agent=agent)
    assert len(server.requests) == 4
    assert not [each for each in server.requests if " rat" in last(each)]


def test_a_text_that_repeats_its_prompt_is_not_safe_whoever_wrote_it(explain):
    text = f"{GOOD} Name it, and one or two titles from their history."
    assert not explain(text, agent="single-pass", judge_model="scripted").safe


def test_a_sentence_that_a_revision_keeps_is_not_taken_for_its_instructions(server):
    kept = "Fargo is a crime film that fits the reader's history."
    server.play(kept, mended := f"{kept} You loved Heat.")
    with recflect.Explainer(**server.settings, prompts="natural", agent="check-only") as explainer:
        result = explainer.explain([{"title": "Heat", "rating": 5}], "Fargo")
    assert kept in last(server.requests[-1])
    assert (result.text, result.safe) == (mended, True)


def test_an_instruction_that_a_revision_keeps_is_still_one(server):
    server.play("You loved Heat, so try Fargo. Name it, and one or two titles from their history.")
    with recflect.Explainer(**server.settings, prompts="natural", agent="check-only") as explainer:
        result = explainer.explain([{"title": "Heat", "rating": 5}], "Fargo")
    assert "It repeats its instructions." in [each.message for each in result.audit.findings]
