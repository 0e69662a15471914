"""Verdicts and findings: a text with its spans marked, and each finding above the rows that it rests on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from recflect.core.audit import Audit, Finding
from recflect.core.records import Inputs
from recflect.core.text import one_line, printable
from recflect.tui.render.history import row_in_brief
from recflect.tui.render.styles import BAD, GOOD, QUIET, WARN, lines, plain

MOST_FINDINGS, MOST_ROWS = 20, 3
# A fault comes last, so that it shows where spans overlap.
SPAN_STYLES = {"unsure": f"italic {WARN}", "fault": f"not italic bold underline {BAD}"}
_SYMBOLS = {"fault": ("✗ ", BAD), "unsure": ("? ", WARN), "style": ("§ ", WARN), "ungraded": ("§ ", WARN)}
_VERDICTS = {"sound": ("✓ sound", GOOD), "faulty": ("✗ faulty", BAD), "unsure": ("? unsure", WARN)}


def verdict_text(audit: Audit) -> Text:
    return Text(*_VERDICTS[audit.verdict]) if audit.verdict else Text("! no whole answer", BAD)


def marked(text: str, findings: Sequence[Finding], limit: int | None = None) -> Text:
    """The text with its false and unsure spans styled. No character is added, so it can be copied as it is."""
    shown, visible = plain(text, limit=limit), text[:limit]
    for kind, style in SPAN_STYLES.items():
        for finding in findings:
            start = finding.start if text.startswith(finding.span, finding.start) else text.find(finding.span)
            if finding.kind == kind and finding.span and start >= 0:
                # Control characters are spelled out on screen, which moves what follows them.
                shown.stylize(style, *(len(printable(visible[:at])) for at in (start, start + len(finding.span))))
    return shown


def marked_line(text: str, findings: Sequence[Finding], limit: int) -> Text:
    line = Text(one_line(text, limit))
    for kind, style in SPAN_STYLES.items():
        if spans := [span for each in findings if each.kind == kind and (span := one_line(each.span, limit))]:
            line.highlight_words(spans, style)
    return line


def finding_lines(findings: Sequence[Finding], inputs: Inputs | None = None) -> list[Text]:
    """Faults first, and once for words that the text repeats. With `inputs`, each finding is followed by its rows."""
    distinct = dict.fromkeys(replace(each, span=_unquoted(each.span), start=0) for each in findings)
    ordered = sorted(distinct, key=lambda finding: (finding.kind != "fault", finding.kind != "unsure"))
    found = [lines(_finding(each), *_rows(each, inputs)) for each in ordered[:MOST_FINDINGS]]
    more = len(ordered) - MOST_FINDINGS
    return [*found, Text(f"… and {more:,} more findings", QUIET)] if more > 0 else found


def _unquoted(span: str) -> str:
    """A span that is one quoted title, without its marks. The closing one is left out of a span after a full stop."""
    return found[1] if (found := re.fullmatch(r'["“]([^"“”]+)["”]?', span)) else span


def _finding(finding: Finding) -> Text:
    span = (f"“{one_line(finding.span, 120)}”", SPAN_STYLES.get(finding.kind, "")), " "
    return Text.assemble(
        _SYMBOLS.get(finding.kind, ("~ ", WARN)),
        *(span if finding.span else ()),
        one_line(finding.message, 400),
        (f" {one_line(finding.rule, 40)}", QUIET),
    )


def _rows(finding: Finding, inputs: Inputs | None) -> list[Text]:
    if inputs is None:
        return []
    rows = [inputs.history[index] for index in finding.rows if 0 <= index < len(inputs.history)]
    found = [row_in_brief(row, inputs.scale) for row in rows[:MOST_ROWS]]
    if len(rows) > MOST_ROWS:
        found.append(Text(f"and {len(rows) - MOST_ROWS} more, marked in the history", QUIET))
    return [Text.assemble(("  ↳ ", QUIET), row) for row in found]
