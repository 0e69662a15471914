"""`recflect score`."""

from typing import Any

import click

from recflect.cli import options


@click.command()
@click.argument("pairs")
@options.scorer
@options.value("--encoding", "NAME", "For a file that is not Unicode, as in cp1252.")
@options.as_json
def score(pairs: str, as_json: bool, encoding: str | None, **flags: Any) -> None:
    """Score pairs of texts, with no model.

    PAIRS is a JSON Lines file of {"original": ..., "perturbed": ...}, any other table with those two columns,
    or - for standard input.
    """
    from recflect import api
    from recflect.cli import output
    from recflect.core.options.metrics import MetricOptions
    from recflect.core.settings import read_settings_file
    from recflect.data.reading.pairs import read_pairs

    chosen = MetricOptions.of(flags, in_file := read_settings_file())
    texts = read_pairs(pairs, encoding or in_file.get("encoding"))
    scores = api.score(texts, scorer=chosen.scorer, weights=chosen.weights)
    if as_json:
        output.print_json(scores)
    else:
        header = ["pair", "semantic", "keyword", "structure", "length", "robustness"]
        rows = [[str(number), *(f"{row[name]:.3f}" for name in header[1:])] for number, row in enumerate(scores, 1)]
        output.print_table(f"Scores by the {chosen.scorer} scorer", header, rows)
