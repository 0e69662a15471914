"""All that the agent was told, for someone who labels its text. There is no mark, citation or finding in it."""

from datetime import UTC, datetime

from rich.table import Table
from rich.text import Text

from recflect.core.records import Columns, Inputs, Item, Row
from recflect.core.text import one_line
from recflect.tui.render.styles import HEADING, QUIET, lines

LONGEST_VALUE = 1000
# Outside these, from 1973 to 2286, a log's "time" is more likely a count than a date.
EARLIEST, LATEST = 10**8, 10**10


def item_view(inputs: Inputs) -> Text:
    return lines(
        Text.assemble(("Recommended ", HEADING), (one_line(inputs.item.title), "bold")),
        *(Text(one_line(each, LONGEST_VALUE), QUIET) for each in _details(inputs.item)),
        *(
            [Text("The user", HEADING), *(Text(each, QUIET) for each in _named(inputs.profile))]
            if inputs.profile
            else []
        ),
    )


def history_view(inputs: Inputs, dated: bool) -> Table:
    """Rows wrap, as a claim may rest on any part of one."""
    view = Table.grid(padding=(0, 1))
    view.add_column(justify="right", no_wrap=True)
    view.add_column(overflow="fold")
    for row in inputs.history:
        details = [*_details(row.item), *_named(row.columns), row.review and f"“{row.review}”", _day(row) * dated]
        view.add_row(
            Text(inputs.scale.show(row.rating), "bold" if inputs.scale.liked(row.rating) else ""),
            Text.assemble(
                one_line(row.item.title),
                ("  " + " · ".join(one_line(each, LONGEST_VALUE) for each in details if each), QUIET),
            ),
        )
    return view


def _details(item: Item) -> list[str]:
    return list(filter(None, (", ".join(item.categories + item.attributes), *_named(item.columns))))


def _named(columns: Columns) -> list[str]:
    return [one_line(f"{name}: {value}", LONGEST_VALUE) for name, value in columns]


def _day(row: Row) -> str:
    return f"{datetime.fromtimestamp(row.time, UTC):%Y-%m-%d}" if row.time and EARLIEST < row.time < LATEST else ""
