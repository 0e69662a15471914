"""A reader that is plugged in."""

import json
from pathlib import Path

import pytest

import recflect
from tests.checks.test_failing_closed import FARGO, HISTORY

GUESSER = """
from dataclasses import replace

from recflect.checks.claims import Guess
from recflect.checks.patterns.reader import Patterns


class Guesser:
    name = "guesser 1"

    def read(self, *given):
        reading = Patterns().read(*given)
        return replace(reading, claims=tuple(Guess(each.span, each) for each in reading.claims))


class Unmade:
    def __init__(self):
        1 / 0


class Broken(Guesser):
    def read(self, *given):
        1 / 0


nothing = 3
"""


@pytest.fixture
def texts():
    Path("readers.py").write_text(GUESSER)
    rows = [
        {"text": f"You loved {title}.", "history": HISTORY, "item": FARGO, "scale": [1, 5]}
        for title in ("Heat", "Grease")
    ]
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "texts.jsonl"


def test_a_guess_must_be_proved_and_is_never_a_fault(texts):
    report = recflect.audit(texts, reader="readers.py:Guesser")
    assert [row["verdict"] for row in report["rows"]] == ["sound", "unsure"]
    assert report["auditor"]["name"] == "guesser 1"
    assert report["auditor"]["recall"]["mean"] < recflect.audit(texts)["auditor"]["recall"]["mean"]


def test_a_rescore_keeps_the_runs_reader_unless_it_is_given_another(texts):
    run = recflect.audit(texts, reader="readers.py:Guesser")["run"]
    assert recflect.rescore(run)["faulty"]["mean"] == 0
    assert recflect.rescore(run, reader="patterns")["faulty"]["mean"] == 0.5


@pytest.mark.parametrize(
    ("name", "cure"), [("pattern", "Did you mean patterns"), ("readers.py:nothing", "Name a class")]
)
def test_a_reader_that_cant_be_had_leaves_no_run(texts, cli, name, cure):
    assert cure in cli("audit", texts, "--reader", name, status=2).output
    assert not Path("recflect.db").exists()


def test_the_users_language_is_no_evidence_of_what_they_did():
    text = "Fargo is on your wish list."
    assert recflect.check(text, HISTORY, FARGO, user={"language": "en"}).verdict == "faulty"
    assert recflect.check(text, HISTORY, FARGO, user={"wishes": "Fargo"}).verdict == "unsure"


@pytest.mark.parametrize("name", ["Unmade", "Broken"])
def test_a_reader_that_raises_is_named_with_its_error(texts, cli, name):
    assert "ZeroDivisionError" in cli("audit", texts, "--reader", f"readers.py:{name}", status=2).output
