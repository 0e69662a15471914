"""`recflect data`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import workbench
from recflect.core.paths import user_path


@click.group()
def data() -> None:
    """Fetch a public data set, or see how one is read."""


@data.command()
@click.argument("path")
@options.reading
@options.recommendations
@options.as_json
def inspect(path: str, as_json: bool, **flags: Any) -> None:
    """Show how PATH is read: its layout, counts, rating scale, warnings and a sample."""
    from recflect.cli import output
    from recflect.core.codec import plain
    from recflect.data import inspection

    found = inspection.inspect(workbench().dataset({**flags, "data": path}, "data inspect"))
    if as_json:
        output.print_json(plain(found))
        return
    output.print_table(found.name, ["layout", found.layout], found.facts())
    click.echo()
    output.print_table(
        "Sample", ["user", "title", "categories", "rating", "time"], [row.cells() for row in found.sample]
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

    folder = user_path(to or name)
    with Bar() as progress:
        files = download(name, folder, mirror, progress)
    result = {"name": name, "folder": str(folder), "files": files, "terms": published(name).terms}
    output.print_either(as_json, result, f"Saved in {folder}. Use it with: recflect compare --data {folder}")
