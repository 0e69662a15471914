"""The shipped weights on the real encoder, through Recflect's own commands."""

import json
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recflect
from recflect.agents.basis import Basis
from recflect.agents.explanation.task import Explanation
from recflect.checks.readers import reader_named
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue
from recflect.data.plain import inputs_from
from recflect.evaluation.auditing import exam
from recflect_reader import Trained
from recflect_reader.encoder import END, START, Encoder, Tokenizer, encoder_folder

ROWS = ("Heat", "Crime", 5), ("Grease", "Musical", 1), ("My Neighbor Totoro", "Animation", 5), ("Alien", "Horror", 4)
HISTORY = [{"title": title, "categories": [kind], "rating": rating} for title, kind, rating in ROWS]
FARGO = {"title": "Fargo", "categories": ["Crime", "Comedy"]}


def check(text, **options):
    return recflect.check(text, HISTORY, FARGO, reader="trained", **options)


@pytest.mark.parametrize(
    ("true", "false", "rule"),
    [
        ("You loved Heat, so try Fargo.", "You loved Grease, so try Fargo.", "disliked-as-liked"),
        ("You gave Alien four stars. Try Fargo.", "You gave Alien two stars. Try Fargo.", "wrong-rating"),
        ("You gave Alien 8/10. Try Fargo.", "You gave Alien 4/10. Try Fargo.", "wrong-rating"),
        ("Your latest film was Alien. Try Fargo.", "Your latest film was Heat. Try Fargo.", "wrong-order"),
        ('You watched "Heat". Try Fargo.', 'You watched "Casino". Try Fargo.', "invented-title"),
        (
            "Du hast Heat fünf Sterne gegeben. Schau Fargo.",
            "Du hast Heat zwei Sterne gegeben. Schau Fargo.",
            "wrong-rating",
        ),
        (
            "Te encantó «Mi vecino Totoro», así que te recomendamos Fargo.",
            "No te gustó nada «Mi vecino Totoro», así que te recomendamos Fargo.",
            "liked-as-disliked",
        ),
        (
            "Comme vous aimez les films d'animation, nous vous recommandons Fargo.",
            "Comme vous aimez les comédies musicales, nous vous recommandons Fargo.",
            "wrong-category",
        ),
    ],
)
def test_a_claim_is_proved_and_its_false_twin_refuted(true, false, rule):
    assert check(true).verdict == "sound"
    assert {each.rule for each in check(false).faults} == {rule}


@pytest.mark.parametrize(
    "text",
    [
        "You loved Heat, so we think that you should try Fargo tonight. 당신은 그리스를 정말 좋아했습니다.",
        'You gave "Heat" more than 4 stars. Try Fargo.',
        "Fargo suits your love of snowbound, deadpan stories.",
        "Te encantó «Tiburón», así que te recomendamos Fargo.",
        "Pidit elokuvasta Heat erittäin paljon, joten suosittelemme sinulle seuraavaksi elokuvaa Fargo.",
    ],
)
def test_what_it_cant_settle_is_unsure(text):
    assert check(text).verdict == "unsure"


def test_a_private_row_under_another_name_is_not_taken_for_a_public_one():
    history = [
        {"title": "The Lion King", "categories": ["Kids"]},
        {"title": "The Lion King II", "categories": ["Sequel"]},
    ]
    text, options = "Has visto «El Rey León», así que te recomendamos Fargo.", {"reader": "trained"}
    assert recflect.check(text, history[1:], FARGO, **options).safe
    assert not recflect.check(text, history, FARGO, policy={"private": {"category": ["Kids"]}}, **options).safe


def test_a_row_before_the_window_may_be_meant_by_another_noun():
    inputs = inputs_from([{"title": "Leather Couch", "rating": 5}, *HISTORY], FARGO, (1, 5))
    checker = exam.exam_checker("trained")
    assert checker.check("You loved your sofa. Try Fargo.", inputs).verdict == "sound"
    assert checker.check("You loved your sofa. Try Fargo.", inputs.within(3)).verdict == "unsure"


def test_a_judges_word_on_a_text_in_another_language_lapses_when_a_row_is_added():
    task, text = (
        Explanation(Catalogue(), CheckOptions(reader="trained")),
        "Du hast noch nie einen Film von Scorsese gesehen.",
    )
    before, after = (inputs_from(rows, FARGO, (1, 5)) for rows in (HISTORY, [*HISTORY, {"title": "Goodfellas"}]))
    basis = Basis.of(text, (), before, task, Basis())
    assert (basis.settles(text, before, task), basis.settles(text, after, task)) == (True, False)


def test_a_title_that_may_be_translated_breaks_no_house_rule():
    audit = check("Te encantó «Tiburón», así que te recomendamos «Sangre fácil».", house_style="all")
    assert [each.rule for each in audit.findings if each.kind == "style"] == []


@pytest.mark.parametrize("sentences", [0, 13, 14, 15, 27, 90])
def test_a_long_text_is_read_to_its_end(sentences):
    start = "Fargo is a film about a kidnapping that goes wrong in the snow. " * sentences
    (fault,) = check(f"{start}You loved Grease, so try Fargo.").faults
    assert (fault.start, fault.span) == (len(start), "You loved Grease")


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.sampled_from(["You gave ", "Heat", '"', "5", "/10", "\n", "İ", "最高", "\u200b"]) | st.text(max_size=4))
)
def test_any_text_is_read_and_each_finding_quotes_it(pieces):
    text = "".join(pieces) + "\u200b"
    assert all(text.startswith(each.span, each.start) for each in check(text).findings)


def test_the_encoder_gives_what_transformers_does_in_any_batch():
    import torch
    from transformers import AutoModel

    folder, text = encoder_folder(), "Du hast „Heat“ 4,5/5 gegeben. 在宅勤務 😀"
    ids, encoder = Tokenizer(folder).split(text)[0], Encoder(folder, {})
    expected = AutoModel.from_pretrained(folder)(torch.tensor([[START, *ids, END]])).last_hidden_state[0]
    (alone,) = encoder.encode([ids])
    assert np.abs(alone - expected.detach().numpy()).mean() < 0.02
    assert np.allclose(encoder.encode([ids, ids * 3])[0], alone, atol=0.02)


def test_it_keeps_its_floor_and_its_shipped_answers_are_todays():
    checker = exam.exam_checker("trained")
    shipped = exam.shipped_answers().get(checker.reader.name, "")
    # Another processor rounds otherwise.
    assert sum(map(str.__eq__, exam.sit(checker), shipped)) >= 122, "run benchmarks/exam.py"
    marks = exam.auditors_exam("trained")
    assert marks.caught >= 35 and marks.false_alarms <= 6 and marks.missed <= 3


def test_an_audit_names_it_and_reads_off_the_event_loop(tmp_path, monkeypatch):
    threads, tagger = set(), (reader := reader_named("trained"))._model.tagger
    monkeypatch.setattr(reader, "_tags", lambda text: threads.add(threading.current_thread()) or tagger.tag(text))
    rows = [
        {"id": n, "text": f"You gave Heat {n} stars. Try Fargo.", "history": HISTORY, "item": FARGO, "scale": [1, 5]}
        for n in (3, 5)
    ]
    (file := tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = recflect.audit(file, reader="trained", db=tmp_path / "store.db")
    assert [row["verdict"] for row in report["rows"]] == ["faulty", "sound"]
    assert report["auditor"]["name"] == reader.name
    assert threads and threading.main_thread() not in threads


def test_with_no_encoder_it_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(recflect.InputError, match=r"Can't download.*--reader patterns"):
        Trained()


@pytest.mark.parametrize("file", ["absent.safetensors", __file__])
def test_a_file_of_other_things_is_refused(file):
    with pytest.raises(recflect.InputError, match="holds no reader"):
        Trained(file)
