"""Tables as LaTeX, for the package booktabs. Each is a bare `tabular`, to be put in the paper's own float."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from recflect.core.text import one_line
from recflect.evaluation.report.model import Table
from recflect.evaluation.report.paper.sheets import Names, Sheet
from recflect.evaluation.report.wording import digits_for, interval

HEADING_WIDTH = 12
# A bracket or a star after a row's end would be read as its argument.
_ESCAPES = str.maketrans(
    {
        **{each: f"\\{each}" for each in "_%$&#{}"},
        **{each: f"{{{each}}}" for each in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
    }
)


def sheet_latex(sheet: Sheet) -> str:
    """To keep it narrow, a row's first name heads its group of rows, and each interval stands under its mean."""
    body, before, grouped = list[str](), Names(), int(len(sheet.keys) > 1)
    width = len(sheet.keys) - grouped + len(sheet.columns)
    for names in sheet.rows:
        if grouped and names[:1] != before[:1]:
            body += [r"\addlinespace", _row([rf"\multicolumn{{{width}}}{{l}}{{\textit{{{_text(names[0])}}}}}"])]
        means, bounds = zip(*_cells(sheet, names), strict=True)
        shown = ["" if names[: at + 1] == before[: at + 1] else _text(name) for at, name in enumerate(names)][grouped:]
        body.append(_row([*shown, *means]))
        if any(bounds):
            body.append(_row([*[""] * len(shown), *bounds]))
        before = names
    header = [*map(_text, sheet.keys[grouped:]), *map(_stacked, sheet.columns)]
    return _tabular(sheet.caption, "l" * (len(sheet.keys) - grouped) + "c" * len(sheet.columns), header, body)


def table_latex(table: Table) -> str:
    rows = [_row(map(_text, row)) for row in table.rows]
    return _tabular(f"{table.title}. {table.note}", "l" * len(table.header), list(map(_text, table.header)), rows)


def _cells(sheet: Sheet, names: Names) -> Iterator[tuple[str, str]]:
    for column, estimate in zip(sheet.columns, sheet.rows[names], strict=True):
        test = sheet.tests.get((names, column))
        digits = digits_for(estimate) if sheet.own_scale & {names[-1], column} else 2
        mean, _, bounds = interval(estimate, bool(sheet.tests), digits).partition(" ")
        star = "^{*}" if test and test.clear else ""
        yield "--" if estimate.mean is None else f"${mean}{star}$", bounds and rf"{{\scriptsize ${bounds}$}}"


def _tabular(caption: str, alignment: str, header: Sequence[str], body: Sequence[str]) -> str:
    start = f"% {one_line(caption, 1000)}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"
    return "\n".join([*start, _row(header), r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stacked(heading: str) -> str:
    lines = textwrap.wrap(heading, HEADING_WIDTH, break_long_words=False)
    return r"\shortstack{" + r"\\".join(map(_text, lines)) + "}" if len(lines) > 1 else _text(heading)


def _text(name: str) -> str:
    return one_line(name).translate(_ESCAPES).replace("--", "-{}-")
