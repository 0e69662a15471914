"""The markup, and training on it."""

import random
from pathlib import Path

import pytest
from click.testing import CliRunner

import recflect
from recflect_reader.marks import TITLES, Mark, Span
from recflect_reader.model import Model
from recflect_reader.training.command import main
from recflect_reader.training.corpus import parse, read_corpus
from recflect_reader.training.examples import varied
from recflect_reader.training.scoring import f1_scores

CORPUS = Path(__file__).parents[1] / "corpus"
LINE = "[best: You gave {T1:Up} {R1:five=5}].\\nTry [the] {O:Coco}."


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_a_line_gives_its_text_and_the_places_of_its_marks():
    marked = parse(LINE)
    assert marked.text == "You gave Up five. \nTry [the] Coco."
    assert marked.marks == (
        Mark(9, 11, "T", "", frozenset("1")),
        Mark(12, 16, "R", "5", frozenset("1")),
        Mark(29, 33, "O"),
    )
    assert marked.spans == (Span(0, 16, "best"),)


def test_a_file_from_windows_reads_like_a_clean_one():
    Path("mine.txt").write_bytes(f"\ufeff{LINE} \r\n\r\n{LINE}\r\n".encode())
    assert read_corpus(["mine.txt"]) == [parse(LINE)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("You liked {X:Up}.", "line 2: X is no role"),
        ("You liked {L Up}.", "line 2: the brace at column 11"),
        ("You gave it {R:five}.", "line 2: {R:five} needs its number"),
        ("[tastes: you like plots]", "line 2: tastes is no kind"),
        ("[Taste: you like plots]", "line 2: Taste is no kind"),
        ("[taste:you like plots", "line 2: [taste: is never closed"),
        ("[taste: you [other: like] plots]", "line 2: [other: stands inside"),
        ("Try {O:Up}.", "can't be split"),
    ],
)
def test_bad_markup_is_named_with_its_line(line, message):
    Path("mine.txt").write_text(f"{LINE}\n{line}")
    result = run("mine.txt")
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_weights_are_never_written_over():
    Path("weights.safetensors").write_text("mine")
    assert run(CORPUS).exit_code == 2
    assert Path("weights.safetensors").read_text() == "mine"


def test_the_corpus_reads_and_varying_it_moves_no_mark_off_its_words():
    def others(texts):
        return [each.text[m.start : m.end] for each in texts for m in each.marks if m.role not in TITLES]

    corpus = read_corpus([str(CORPUS)])
    epoch = varied(corpus, random.Random(0))
    assert others(epoch) == others(corpus)
    assert len(set(epoch) - set(corpus)) > len(corpus) / 4


def test_a_reader_that_is_trained_on_a_few_lines_learns_them_and_plugs_in():
    titles = "Heat", "Alien", "Fargo", "Coco", "Rocky", "Jaws", "Tenet"
    lines = [f"You loved {{L:{a}}}. Try {{O:{b}}}." for a in titles for b in titles if a != b]
    Path("mine.txt").write_text("\n".join(lines))
    result = run("mine.txt", "--epochs", 16)
    assert result.exit_code == 0, result.output
    assert f1_scores(Model(Path("weights.safetensors")).tagger, map(parse, lines))["titles"][1] > 0.9
    Path("mine.py").write_text('from recflect_reader import Trained\n\nreader = lambda: Trained("weights.safetensors")')
    assert recflect.check("Try Jaws.", ["Heat"], "Jaws", reader="mine.py:reader").checker.startswith("trained ")
