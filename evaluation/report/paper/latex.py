"""Tables as LaTeX, for the package booktabs. Each is a bare `tabular`, to be put in the paper's own float."""

from collections.abc import Iterable, Iterator, Sequence

from recflect.core.text import one_line
from recflect.evaluation.report.model import Table
from recflect.evaluation.report.paper.sheets import Names, Sheet
from recflect.evaluation.report.wording import digits_for, interval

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
    """Each interval stands under its mean, so that a table of many columns still fits a page."""
    body, before = list[str](), Names()
    for names in sheet.rows:
        if before and len(names) > 1 and names[0] != before[0]:
            body.append(r"\addlinespace")
        means, bounds = zip(*_cells(sheet, names), strict=True)
        shown = ("" if names[: at + 1] == before[: at + 1] else _text(name) for at, name in enumerate(names))
        body.append(_row([*shown, *means]))
        if any(bounds):
            body.append(_row([*[""] * len(names), *bounds]))
        before = names
    alignment = "l" * len(sheet.keys) + "c" * len(sheet.columns)
    return _tabular(sheet.caption, alignment, [*sheet.keys, *sheet.columns], body)


def table_latex(table: Table) -> str:
    rows = [_row(map(_text, row)) for row in table.rows]
    return _tabular(f"{table.title}. {table.note}", "l" * len(table.header), table.header, rows)


def _cells(sheet: Sheet, names: Names) -> Iterator[tuple[str, str]]:
    for column, estimate in zip(sheet.columns, sheet.rows[names], strict=True):
        test, digits = sheet.tests.get((names, column)), digits_for(estimate) if names in sheet.own_scale else 2
        mean, _, bounds = interval(estimate, bool(sheet.tests), digits).partition(" ")
        star = "^{*}" if test and test.clear else ""
        yield "--" if estimate.mean is None else f"${mean}{star}$", bounds and rf"{{\scriptsize ${bounds}$}}"


def _tabular(caption: str, alignment: str, header: Sequence[str], body: Sequence[str]) -> str:
    start = f"% {one_line(caption, 1000)}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"
    return "\n".join([*start, _row(map(_text, header)), r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(name: str) -> str:
    return one_line(name).translate(_ESCAPES).replace("--", "-{}-")
