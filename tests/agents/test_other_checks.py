import pytest

import recflect
from recflect.agents.tasks import TASKS
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs, Item, Row, Scale
from recflect.core.trace import Step, Trace
from tests.server import careless, knowing, last

CATALOGUE = Catalogue(("Blue Hour", "Iron Parade", "Open Road", "Night Ferry"), ("Jazz", "Metal", "Folk", "Opera"))
JAZZ = Row(
    Item("1", "Blue Hour", ("Jazz",)), 5, review="I play it every night before I go to bed, and it never tires me."
)
METAL = Row(Item("2", "Iron Parade", ("Metal",)), 1, review="I sent it back.")
FOLK = Row(Item("3", "Open Road", ("Folk",)), 5)
FERRY = Item("4", "Night Ferry", ("Jazz",))


def codes(task, text, **inputs):
    reading = TASKS[task](CATALOGUE, CheckOptions()).check(text, Inputs((JAZZ, METAL), FERRY, Scale(1, 5), **inputs))
    return [finding.rule for finding in reading.findings]


@pytest.mark.parametrize(
    ("rating", "text", "found"),
    [
        (1, "I hate it. A waste of money.", []),
        (1, "I love it, a wonderful record.", ["wrong-tone"]),
        (5, "I hate it. A terrible waste.", ["wrong-tone"]),
        (None, "I love it, a wonderful record.", []),
        (3, "I sent it back!", ["copies-history"]),
        (3, "Well, I play it every night before I go to work.", ["copies-history"]),
        (3, "I have it. " * 20, ["wrong-length"]),
        (3, "Here is a review: I have it.", ["wrong-voice"]),
        (3, "A record with ten tracks.", ["wrong-voice"]),
    ],
)
def test_the_review_check(rating, text, found):
    assert codes("review", text, rating=rating) == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("They like jazz, but dislike metal. They are hard to please.", []),
        ("They enjoy jazz and don't like metal.", []),
        ("They like jazz and opera.", ["wrong-category"]),
        ("They like metal. They dislike jazz.", ["wrong-category", "wrong-dislike"]),
        ("They like jazz. They are easy to please.", ["wrong-standard"]),
        ('They like jazz, above all "Open Road".', ["not-in-history"]),
        ("They have taste.", ["no-evidence"]),
    ],
)
def test_the_check_of_user_knowledge(text, found):
    assert codes("user-knowledge", text) == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Rated 8/10, loved. Wistful songs about folk heroes. For fans of opera.", []),
        ("Night Ferry is a moody record about opera singers, much like Open Road.", []),
        ("Night Ferry is a loud, famous opera for long evenings.", ["wrong-category"]),
        ("Night Ferry is jazz. It suits fans of jazz, but not fans of folk.", ["no-knowledge"]),
    ],
)
def test_the_check_of_item_knowledge(text, found):
    assert codes("item-knowledge", text, detractor=(FOLK,)) == found


@pytest.mark.parametrize(("verdicts", "kept"), [("reject accept accept", ("b", "c")), ("reject " * 3, ("a", "b", "c"))])
def test_a_filter_keeps_the_accepted_drafts_or_else_all(verdicts, kept):
    pairs = zip("abc", verdicts.split(), strict=True)
    steps = tuple(step for text, verdict in pairs for step in (Step("sample", text), Step("reflect", verdict=verdict)))
    assert Trace(steps, "filtered").answers == kept


def test_a_filter_judges_each_of_its_drafts(server):
    server.script = knowing
    trace = recflect.explain(**server.settings, task="item-knowledge", agent="filter")
    assert [step["node"] for step in trace["steps"]] == ["reason", "reflect", *["sample", "reflect"] * 2]
    assert len({step["text"] for step in trace["steps"][::2]}) == 3


def test_an_explanation_gets_knowledge_of_its_own_history_only(server, cli):
    def script(request):
        system = request["messages"][0]["content"]
        if "You judge" in system:
            return '{"critique": "Fine.", "verdict": "accept"}'
        if "You describe" in system:
            return f"Knowledge of {last(request).count(chr(10)) + 1} lines."
        return "" if "faulty description" in system else careless(request)

    server.script = script
    report = recflect.compare(**server.settings, agents="single-pass", users=2, perturbations="noise", knowledge=True)
    for trace in (recflect.show(case["trace"]) for case in recflect.cases(report["run"])):
        prompt = trace["steps"][0]["call"]["messages"][-1]["content"]
        assert f"Their taste: Knowledge of {len(trace['history'])} lines." in prompt
        assert "The item's audience: Knowledge of" in prompt
    assert [cli("cases", run).stdout.splitlines()[1].split()[2] for run in (1, 2)] == ["user", "item"]
    assert "item-knowledge" in cli("prompts", "list").stdout
