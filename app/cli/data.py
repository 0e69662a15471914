"""Commands on the user's files, with no model and no store: score, data."""

from pathlib import Path
from typing import Any

import click

from recflect.cli import options
from recflect.cli.options.reading import recommending


@click.command()
@click.argument("pairs")
@options.scorer
@options.value("--encoding", "NAME", "Of a file that is not Unicode, as in cp1252.")
@options.as_json
def score(pairs: str, as_json: bool, **flags: Any) -> None:
    """Score pairs of texts, with no model.

    PAIRS is a JSON Lines file of {"original": ..., "perturbed": ...}, any other table with those two columns,
    or - for standard input.
    """
    from recflect import api
    from recflect.cli import output
    from recflect.data.reading.pairs import read_pairs
    from recflect.evaluation.report.tables import Table

    settings = options.settings_from(flags)
    scores = api.score(read_pairs(pairs, settings.encoding), scorer=settings.scorer, weights=settings.weights)
    if as_json:
        output.print_json(scores)
    else:
        header = ["pair", "semantic", "keyword", "structure", "length", "robustness"]
        rows = [[str(number), *(f"{row[name]:.3f}" for name in header[1:])] for number, row in enumerate(scores, 1)]
        output.print_table(Table(f"Scores by the {settings.scorer} scorer", header, rows))


@click.group()
def data() -> None:
    """Fetch a public data set, or see how one is read."""


@data.command()
@click.argument("path")
@options.reading
@recommending
@options.as_json
def inspect(path: str, as_json: bool, **flags: Any) -> None:
    """Show how PATH is read: its layout, counts, rating scale, warnings and a sample."""
    from recflect.cli import output
    from recflect.core.codec import plain
    from recflect.data import inspection
    from recflect.data.load import load_dataset
    from recflect.evaluation.report.tables import Table

    found = inspection.inspect(load_dataset(options.settings_from({**flags, "data": path})))
    if as_json:
        output.print_json(plain(found))
        return
    output.print_table(Table(found.name, ["layout", found.layout], found.facts()))
    click.echo()
    output.print_table(
        Table("Sample", ["user", "title", "categories", "rating", "time"], [row.cells() for row in found.sample])
    )


@data.command()
@click.argument("name")
@options.value("--to", "DIR", "A new folder. Default: NAME.")
@options.value("--mirror", "URL", "A host that has the publisher's files under the same paths.")
@options.as_json
def download(name: str, to: str | None, mirror: str | None, as_json: bool) -> None:
    """Fetch a data set from its publisher, and show its terms.

    NAME is ml-latest-small, ml-100k, ml-1m, ml-25m, ml-32m, amazon-2018-magazines, amazon-2018-giftcards, or
    amazon-YEAR-Category, as in amazon-2023-All_Beauty.
    """
    from recflect.cli import output
    from recflect.cli.progress import Bar
    from recflect.data.download import download, published

    folder = Path(to or name).expanduser()
    with Bar() as progress:
        files = download(name, folder, mirror, progress)
    if as_json:
        output.print_json({"name": name, "folder": str(folder), "files": files, "terms": published(name).terms})
    else:
        output.say(f"Saved in {folder}. Use it with: recflect compare --data {folder}")


COMMANDS = (score, data)
