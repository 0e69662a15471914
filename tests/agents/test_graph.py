import pytest

import recflect
from recflect.agents.verdicts import read_choice, read_verdict
from recflect.core.calls import Reply
from tests.server import Raw, careless, completion, last, node, recommended

ACCEPT, REJECT = '{"critique": "Fine.", "verdict": "accept"}', '{"critique": "Too dull.", "verdict": "reject"}'


def explain(server, agent="reflective", settings=None, **answers):
    """Answers are given by prompt name; the rest are the careless model's."""

    def script(request):
        answer = answers.get(node(request).replace("-", "_"), careless)
        return answer(request) if callable(answer) else answer

    server.script = script
    return recflect.explain(agent=agent, **server.settings, **(settings or {}))


def path(trace):
    return [step["node"] for step in trace["steps"]]


def test_a_single_pass_is_one_call(server):
    trace = explain(server, "single-pass")
    assert (path(trace), trace["stop"], len(server.requests)) == (["reason"], "single-call", 1)


def test_a_hard_finding_rejects_whatever_the_model_says_and_a_round_costs_three_calls(server):
    trace = explain(server, reason="A fine product.", critique=ACCEPT)
    assert path(trace) == ["reason", "reflect", "refine", "reflect"]
    assert (trace["steps"][1]["model_verdict"], trace["steps"][1]["verdict"]) == ("accept", "reject")
    assert [node(request) for request in server.requests] == ["reason", "critique", "refine"]
    assert (trace["stop"], trace["outcome"], trace["text"]) == ("accepted", "fixed", trace["steps"][2]["text"])


def test_the_reflector_sees_the_findings_and_the_actor_sees_the_critique(server):
    explain(server, reason="A fine product.", critique=REJECT)
    assert "never names the recommended item" in last(server.requests[1])
    assert "Too dull." in last(server.requests[2])
    assert "A fine product." in last(server.requests[2])


def test_rounds_are_bounded(server):
    trace = explain(server, settings={"rounds": 3}, reason="No.", refine=lambda _: f"No {len(server.requests)}.")
    assert (path(trace).count("refine"), trace["calls"], trace["stop"]) == (3, 7, "out-of-rounds")


@pytest.mark.parametrize("revision", ["", completion("Try this, bec", "length")])
def test_the_old_draft_stands_if_the_revision_is_empty_or_cut_off(server, revision):
    trace = explain(server, reason="A fine product.", refine=revision)
    assert (trace["text"], trace["status"], trace["stop"]) == ("A fine product.", "ok", "refine-failed")


def test_a_cut_off_draft_fails_alone_but_can_be_mended(server):
    cut = completion("Try this, bec", "length")
    assert explain(server, "single-pass", reason=cut)["status"] == "cut-off"
    mended = explain(server, reason=cut)
    assert (mended["status"], mended["steps"][1]["findings"][0]["code"]) == ("ok", "cut-off")


def test_a_server_failure_at_any_step_fails_the_case(server):
    trace = explain(server, settings={"retries": 0}, reason="No.", critique=Raw({"error": "down"}, 500))
    assert (trace["status"], trace["stop"], trace["grounded"]) == ("error", "call-failed", False)


def test_self_critique_gets_no_help_from_the_check(server):
    trace = explain(server, "self-critique", reason="A fine product.", self_critique=ACCEPT)
    assert (trace["stop"], trace["grounded"], trace["steps"][1]["findings"]) == ("accepted", False, [])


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
    assert [request["model"] for request in server.requests] == ["scripted", "critic", "scripted"]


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
