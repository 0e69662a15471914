"""`recflect-train-reader`: read a corpus, train on most of it, and score on the rest."""

import random
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import click

from recflect.cli.progress import Bar
from recflect.core.errors import InputError, RecflectError
from recflect.core.extras import require_extra
from recflect.core.text import counted, printable
from recflect_reader.encoder import encoder_folder
from recflect_reader.marks import Marked
from recflect_reader.model import Model, packed
from recflect_reader.training.corpus import read_corpus
from recflect_reader.training.lexicon import FEWEST_LINES, lexicon_of
from recflect_reader.training.scoring import f1_scores

SET_APART = 20  # one line in so many


@click.command(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.argument("corpus", nargs=-1, required=True)
@click.option("--out", type=Path, metavar="FILE", default="weights.safetensors", help="Where the weights go.")
@click.option("--epochs", type=click.IntRange(1, 100), default=4)
@click.option("--lines", type=click.IntRange(1), help="Train on only so many, drawn at random.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
def main(corpus: tuple[str, ...], out: Path, epochs: int, lines: int | None, seed: int) -> None:
    """Train the reader on marked texts, and score it on one line in twenty.

    CORPUS is one or more files of marked lines, or folders of .txt files. Give reader/corpus beside your own.
    """
    try:
        require_extra("train", "Training a reader")
        _require_new(out)
        training, held = _split(read_corpus(corpus), lines, seed)
        from recflect_reader.training.fitting import train

        with Bar() as progress:
            weights = train(training, encoder_folder(), epochs, seed, progress)
        out.write_bytes(packed(weights, lexicon := lexicon_of(training)))
    except (RecflectError, OSError) as error:
        click.echo(printable(f"Error: {error}"), err=True)
        raise SystemExit(RecflectError.exit_status) from None
    click.echo(printable(f"Wrote {out}, from {counted(len(training), 'line')}."))
    click.echo(
        f"It reads the languages that have {FEWEST_LINES} lines or more: {', '.join(lexicon.languages) or 'none'}."
    )
    click.echo(f"F1 on the {counted(len(held), 'line')} set apart:")
    for part, (count, f1) in f1_scores(Model(out).tagger, held).items():
        click.echo(f"  {part:18}{f1:.2f}  of {counted(count, 'mark')}")


def _require_new(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists, and was left as it is. Name a new file with --out.")
    try:
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InputError(f"Can't write {out}: {error.strerror}. Name another file with --out.") from None


def _split(texts: Sequence[Marked], most: int | None, seed: int) -> tuple[list[Marked], list[Marked]]:
    """A line is set apart by its own words, so it stays there whatever is added to the corpus."""
    training: list[Marked] = []
    held: list[Marked] = []
    for each in texts:
        (training if zlib.crc32(each.text.encode()) % SET_APART else held).append(each)
    if not (training and held):
        raise InputError(
            f"{counted(len(texts), 'line')} can't be split into some to train on and some to score on. "
            "Give the folder reader/corpus beside your own."
        )
    chosen = random.Random(seed).sample(range(len(training)), min(len(training), most or len(training)))
    return [training[at] for at in sorted(chosen)], held
