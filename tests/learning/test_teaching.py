import json
from pathlib import Path

import pytest

import recflect
from recflect.core.trace import Step, Trace
from recflect.learning.tuning.teaching import SETS, outcome
from tests.data.samples import write_dense_log
from tests.server import knowing, last


@pytest.mark.parametrize(
    ("first", "verdict", "second", "sets"),
    [
        ("like", "accept", None, ("reasoning", "reflection")),
        ("dislike", "reject", "like", ("reflection", "refinement")),
        ("like", "reject", "like", None),
        ("dislike", "accept", None, None),
        ("dislike", "reject", "dislike", None),
        ("dislike", "unreadable", "like", None),
        ("", "reject", "like", None),
    ],
)
def test_the_papers_rule(first, verdict, second, sets):
    steps = [Step("reason", "A.", prediction=first), Step("reflect", verdict=verdict)]
    steps += [Step("refine", "B.", prediction=second)] if second else []
    assert SETS.get(outcome(Trace(tuple(steps), "out-of-rounds"), "like")) == sets


def test_the_pupils_get_the_prompts_that_they_will_meet(server):
    def teacher(request):
        """Its drafts are vague and say dislike; its revisions say like."""
        answer = knowing(request).replace("Something, says seed", "It is")
        return answer if "Critique: " in last(request) else answer.replace('"like"', '"dislike"')

    server.script = teacher
    write_dense_log("log.csv")
    found = recflect.teach(**server.settings, data="log.csv", pool="all")
    mended = sum(each["wrong_mended"] for each in found["outcomes"].values())
    liked = sum(recflect.show(case["trace"])["truth"] == "like" for run in (1, 2) for case in recflect.cases(run))
    assert 0 < mended == liked < 28
    assert found["outcomes"]["user-knowledge"]["right_accepted"] == 0
    assert found["sets"] == {"reasoning": 0, "reflection": mended, "refinement": mended}

    for role, start in (("actor", "You rewrite"), ("reflector", "You judge")):
        recflect.train(run=found["runs"], role=role, pool="all", export=f"{role}.jsonl")
        chats = [json.loads(line)["messages"] for line in Path(f"{role}.jsonl").read_text().splitlines()]
        assert len(chats) == mended
        assert all(chat[0]["content"].startswith(start) for chat in chats)
        assert not any(sign in json.dumps(chats) for sign in ("redict", "Next:", "third user"))
    assert json.loads(chats[0][-1]["content"])["verdict"] == "reject"
    halves = [recflect.train(run=found["runs"], pool=pool, export=f"{pool}.jsonl") for pool in (None, "test")]
    assert halves[0]["examples"] + halves[1]["examples"] == mended
