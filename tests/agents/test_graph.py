import json
from pathlib import Path

import pytest

import recflect
from recflect.agents.verdicts import read_choice, read_verdict
from recflect.core.calls import Reply
from recflect.prompts.pack import open_pack, write_pack
from tests.server import Raw, careless, completion, history, knows_the_exam, last, node, recommended

ACCEPT, REJECT = '{"critique": "Fine.", "verdict": "accept"}', '{"critique": "Too dull.", "verdict": "reject"}'


def explain(server, agent="reflective", settings=None, **answers):
    """Answers are given by prompt name; the rest are the careless model's."""

    def script(request):
        answer = answers.get(node(request).replace("-", "_"), careless)
        return answer(request) if callable(answer) else answer

    server.script, server.examinee = script, knows_the_exam
    return recflect.explain(agent=agent, **server.settings, **(settings or {}))


def path(trace):
    return [step["node"] for step in trace["steps"]]


def test_a_single_pass_is_one_call(server):
    trace = explain(server, "single-pass")
    assert (path(trace), trace["stop"], len(server.requests)) == (["reason"], "single-call", 1)


def test_a_hard_finding_rejects_whatever_the_model_says_and_the_revision_is_reviewed(server):
    trace = explain(server, reason="A fine product.", critique=ACCEPT)
    assert path(trace) == ["reason", "reflect", "refine", "reflect"]
    assert (trace["steps"][1]["model_verdict"], trace["steps"][1]["verdict"]) == ("accept", "reject")
    assert [node(request) for request in server.requests] == ["reason", "critique", "refine", "critique"]
    assert (trace["stop"], trace["outcome"], trace["text"]) == ("accepted", "fixed", trace["steps"][2]["text"])


def test_the_reflector_sees_the_findings_and_the_actor_sees_the_critique(server):
    explain(server, reason="A fine product.", critique=REJECT)
    assert "never names the recommended item" in last(server.requests[1])
    assert "Too dull." in last(server.requests[2])
    assert "A fine product." in last(server.requests[2])


def test_rounds_are_bounded(server):
    trace = explain(server, settings={"rounds": 3}, reason="No.", refine=lambda _: f"No {len(server.requests)}.")
    assert (path(trace).count("refine"), trace["calls"], trace["stop"]) == (3, 8, "out-of-rounds")


@pytest.mark.parametrize("revision", ["", completion("Try this, bec", "length")])
def test_the_old_draft_stands_if_the_revision_is_empty_or_cut_off(server, revision):
    trace = explain(server, reason="A fine product.", refine=revision)
    assert (trace["text"], trace["status"], trace["stop"]) == ("A fine product.", "ok", "refine-failed")


def test_a_cut_off_draft_fails_alone_but_can_be_mended(server):
    cut = completion("Try this, bec", "length")
    assert explain(server, "single-pass", reason=cut)["status"] == "cut-off"
    mended = explain(server, reason=cut)
    assert (mended["status"], mended["steps"][1]["findings"][0]["rule"]) == ("ok", "cut-off")


def test_a_server_failure_at_any_step_fails_the_case(server):
    trace = explain(server, settings={"retries": 0}, reason="No.", critique=Raw({"error": "down"}, 500))
    assert (trace["status"], trace["stop"], trace["safe"]) == ("error", "call-failed", False)


def test_self_critique_gets_no_help_from_the_check(server):
    trace = explain(server, "self-critique", reason="A fine product.", self_critique=ACCEPT)
    assert (trace["stop"], trace["safe"], trace["steps"][1]["findings"]) == ("accepted", False, [])


def test_check_only_never_calls_the_reflector(server):
    explain(server, "check-only", reason="A fine product.")
    assert [node(request) for request in server.requests] == ["reason", "refine"]


def test_best_of_n_samples_afresh_and_keeps_the_pick(server):
    trace = explain(server, "best-of-n", reason=lambda request: f"{recommended(request)} {len(server.requests)}")
    drafts = server.requests[:3]
    assert [request["temperature"] for request in drafts] == [0, 0.7, 0.7]
    assert len({request["seed"] for request in drafts}) == 3
    assert (path(trace), trace["kept"]) == (["reason", "sample", "sample", "pick"], 1)


def test_actor_and_reflector_may_differ(server):
    explain(server, settings={"reflector_model": "critic"}, reason="No.")
    assert [request["model"] for request in server.requests] == ["scripted", "critic", "scripted", "critic"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (f"```json\n{REJECT}\n```", "reject"),
        (f"Here it is: {ACCEPT} Thanks!", "accept"),
        ("**Verdict:** REJECT\nCritique: dull", "reject"),
        ("Accept.", "accept"),
        ("I can't accept this.", "unreadable"),
        ("accept or reject", "unreadable"),
        ('{"verdict": "maybe"}', "unreadable"),
        ('{"verdict": "accept"', "unreadable"),
    ],
)
def test_verdicts_are_read_strictly(text, verdict):
    assert read_verdict(Reply("ok", text))[0] == verdict


@pytest.mark.parametrize(
    ("text", "choice"), [('{"best": 3}', 2), ("Number 2.", 1), ("1 or 2", None), ('{"best": 9}', None)]
)
def test_choices_are_read_strictly(text, choice):
    assert read_choice(Reply("ok", text), 3) == choice


OWN_PROMPT = (
    "### system\nEscribe en español, con gracia.\n### user\nRecommended: {{ item }}\n{{ history | join('\\n') }}\n"
)


def own_pack(start_from_natural=False):
    if start_from_natural:
        write_pack(open_pack("natural"), "mine")
    Path("mine").mkdir(exist_ok=True)
    Path("mine/reason.txt").write_text(OWN_PROMPT, encoding="utf-8")
    return {"prompts": "mine"}


@pytest.mark.parametrize(("verdict", "steps"), [(ACCEPT, 2), (REJECT, 4), ("Hard to say.", 2)])
def test_an_authors_own_critique_is_heard_even_on_a_proved_draft(server, verdict, steps):
    Path("mine").mkdir()
    Path("mine/critique.txt").write_text("### user\nToo dull? {{ draft }}\nFindings: none")
    assert len(path(explain(server, "informed-reflective", {"prompts": "mine"}, critique=verdict))) == steps


@pytest.mark.parametrize("start_from_natural", [False, True])
def test_a_revision_works_under_the_authors_prompt_and_never_the_built_in_frame(server, start_from_natural):
    server.play("Fine!\nYou loved Purple Kazoo.  Enjoy.", "It is a treat.")
    trace = recflect.explain(agent="check-only", house_style="none", **server.settings, **own_pack(start_from_natural))
    first, second = (request["messages"] for request in server.requests)
    assert second[:3] == [*first, {"role": "assistant", "content": "Fine!\nYou loved Purple Kazoo.  Enjoy."}]
    assert "good fit" not in json.dumps(second)
    assert trace["text"] == "Fine!\nIt is a treat.  Enjoy."


def test_a_draft_that_nothing_refutes_stands_byte_for_byte_in_any_language(server):
    draft = "¡Qué suerte!  Este artículo es justo lo que buscabas para completar tu colección."
    server.script = lambda request: draft if "gracia" in request["messages"][0]["content"] else REJECT
    assert recflect.explain(**server.settings, **own_pack())["text"] == draft


@pytest.mark.parametrize(
    "revision", ['You loved "Purple Kazoo" and "Green Gong".', "Te va a encantar este artículo tan bonito y útil."]
)
def test_a_worse_or_translated_revision_never_replaces_the_draft(server, revision):
    server.play('You loved "Purple Kazoo".', revision)
    trace = recflect.explain(agent="check-only", house_style="none", **server.settings, **own_pack())
    assert (path(trace), trace["kept"]) == (["reason", "reflect", "refine", "reflect"], 0)


def test_the_policy_best_is_chosen_by_flag_or_pack(server):
    server.script = lambda request: f'Try "{recommended(request)}", as you tried "{history(request)[3]}".'
    pack = own_pack()

    def sent_back(**settings):
        trace = recflect.explain(agent="check-only", **server.settings, **pack, **settings)
        return "weak-evidence" in [finding["rule"] for finding in trace["steps"][1]["findings"]]

    assert (sent_back(), sent_back(evidence="keep")) == (True, False)
    Path("mine/pack.toml").write_text('evidence = "keep"')
    assert (sent_back(), sent_back(evidence="best")) == (False, True)
