import json
import math

import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recflect

SCORERS = pytest.mark.parametrize("scorer", ["paper", "reference"])
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(["you", "like", "because", "price", "-", "\n", "."])).map(
    " ".join
)


def score(original, perturbed, **options):
    return recflect.score([(original, perturbed)], **options)[0]


@pytest.mark.parametrize("table", [list, iter, polars.DataFrame])
def test_rows_with_named_sides_are_scored_by_their_texts(table):
    rows = [{"perturbed": "You like rock.", "original": "You like jazz."}]
    assert recflect.score(table(rows)) == [score("You like jazz.", "You like rock.")]


def test_the_reference_scorer_matches_the_released_code(shared_data):
    rows = [json.loads(line) for line in (shared_data / "reference-scores.jsonl").read_text("utf-8").splitlines()]
    assert len(rows) == 30
    for row in rows:
        assert score(row["original"], row["perturbed"], scorer="reference") == pytest.approx(row["expected"], abs=1e-9)


def test_the_paper_scorer_on_a_changed_word():
    # Four of five words are shared. Stems: {like, red, kettl} against {like, blue, kettl}.
    # BLEU: 4/5 unigrams; 2/4 bigrams, 1/3 trigrams and 0/2 4-grams, each with one added above and below.
    bleu = (4 / 5 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25
    assert score("You like the red kettle.", "You like the blue kettle!") == pytest.approx(
        {
            "semantic": 0.8,
            "keyword": 0.5,
            "structure": bleu,
            "length": 1,
            "robustness": 0.32 + 0.125 + 0.2 * bleu + 0.15,
        }
    )


def test_the_paper_scorer_on_a_shorter_text():
    # Counts (cats 2, chase, dogs, and, mice) against (cats, chase, dogs, and): 5 / sqrt(8 * 4).
    # Every n-gram of the shorter text matches, which leaves the brevity penalty, exp(1 - 6/4).
    parts = score("cats chase dogs and cats mice", "cats chase dogs and")
    expected = [5 / math.sqrt(32), 3 / 4, math.exp(-0.5), 4 / 6]
    assert [parts[name] for name in ("semantic", "keyword", "structure", "length")] == pytest.approx(expected)


def test_keywords_are_stemmed():
    assert score("the rated comedies", "rating a comedy")["keyword"] == 1


def test_weights_are_a_setting():
    assert score("a b c d", "e f", weights=[0, 0, 0, 1])["robustness"] == 0.5


@SCORERS
@given(text=TEXTS)
def test_identical_texts_score_one(scorer, text):
    assert list(score(text, text, scorer=scorer).values()) == pytest.approx([1] * 5)


@SCORERS
@given(first=TEXTS, second=TEXTS)
def test_scores_lie_between_zero_and_one(scorer, first, second):
    assert all(0 <= value <= 1 + 1e-12 for value in score(first, second, scorer=scorer).values())


def test_an_accent_scores_the_same_however_it_is_stored():
    [score] = recflect.score([("Café crème is here", "Cafe\u0301 cre\u0300me is here")])
    assert score["robustness"] == pytest.approx(1)
