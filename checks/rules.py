"""Rules beside the proofs: house style, reasons that are beside the point, and the user's own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace

from recflect.checks.reader import Reading
from recflect.core.audit import Finding
from recflect.core.failures import describe_failure
from recflect.core.options.checking import CheckOptions
from recflect.core.printing import users_code
from recflect.core.records import GIVEN, Case, Inputs
from recflect.core.registry import Registry
from recflect.core.text import require_known

COPIED_ROWS, COPIED_LINES = 6, 3
_LISTED_ROW = re.compile(r"[\s\d.)•-]*_[^a-z]*(?:\([^()]*\))?(?:,? rated)?[^a-z]*")

# For a judge, as these two can't be checked where titles may be translated.
IN_WORDS = {
    "item-not-named": "It says what the recommended item is.",
    "no-evidence": "It mentions something from the user's history.",
}

Answer = str | Finding | None


@dataclass(frozen=True)
class Rule:
    """A function of a text and its case. It returns nothing, or what is wrong: messages, or findings.

    A message alone is a matter of house style. A built-in rule `reads`: it gets the text as a `Reading`.
    """

    name: str
    function: Callable[..., Answer | Iterable[Answer]]
    reads: bool = False
    house_style: bool = False

    def findings(self, reading: Reading, inputs: Inputs) -> Iterator[Finding]:
        # The critic runs rules too, so the case shows nothing that an agent may not see.
        case = Case("", GIVEN, 0, inputs).for_plug_ins()
        answers: list[Answer]
        try:
            with nullcontext() if self.reads else users_code():
                said = self.function(reading if self.reads else reading.text, case)
                answers = [said] if isinstance(said, str | Finding) else list(said or ())
        except (Exception, SystemExit) as error:  # the user's code may raise anything, and no text may stop a run
            answers = [Finding(self.name, f"The rule failed: {describe_failure(error)}", "unsure")]
        for answer in filter(None, answers):
            finding = answer if isinstance(answer, Finding) else Finding(self.name, str(answer), "style")
            if not reading.text.startswith(finding.span, finding.start):
                start = reading.text.find(finding.span)
                finding = replace(finding, start=max(start, 0), span=finding.span if start >= 0 else "")
            yield replace(finding, rows=tuple(row for row in finding.rows if 0 <= row < len(inputs.history)))


RULES = Registry("rule", Rule)


def chosen_rules(options: CheckOptions) -> list[Rule]:
    house = [name for name, rule in RULES.items() if rule.house_style]
    for name in options.house_style:
        require_known("house rule", name, ["all", "none", *house])
    on = (rule for rule in RULES.values() if not rule.house_style or {"all", rule.name} & set(options.house_style))
    return [*on, *(RULES.resolve(reference) for reference in options.rules or () if reference not in RULES)]


@RULES.register("bare-titles", reads=True)
def bare_titles(reading: Reading, case: Case) -> Finding | None:
    if any(mention.kind != "unknown" or mention.quoted for mention in reading.mentions):
        others = re.findall(r"[^\W\d_]+", re.sub(r"\([^()]*\)|\b(?:and|or)\b", "", reading.frame))
        return (
            None
            if others
            else Finding("bare-titles", "It gives titles alone, and explains nothing.", span=reading.text)
        )
    return None


@RULES.register("item-not-named", reads=True, house_style=True)
def item_not_named(reading: Reading, case: Case) -> str | None:
    named = reading.may_hide_titles or any(mention.kind == "item" for mention in reading.mentions)
    return None if named else f'It never names the recommended item, "{case.item.name}".'


@RULES.register("no-evidence", reads=True, house_style=True)
def no_evidence(reading: Reading, case: Case) -> str | None:
    cites = reading.may_hide_titles or any(mention.kind == "row" for mention in reading.mentions)
    return None if cites else "It cites nothing from the user's history."


@RULES.register("copies-history", reads=True, house_style=True)
def copies_history(reading: Reading, case: Case) -> str | None:
    cited = {mention.name for mention in reading.mentions if mention.rows}
    listed = sum(len(line) < 200 and bool(_LISTED_ROW.fullmatch(line)) for line in reading.frame.splitlines())
    copied = len(cited) >= COPIED_ROWS or listed >= COPIED_LINES
    return "It copies the history instead of giving a reason." if copied else None


@RULES.register("repeats", reads=True, house_style=True)
def repeats(reading: Reading, case: Case) -> Iterator[Finding]:
    titles = iter(mention for mention in reading.mentions if mention.kind != "unknown" and mention.sure)
    upcoming = next(titles, None)
    for start, end in reading.sentences:
        counts: Counter[str] = Counter()
        while upcoming and upcoming.start < end:
            counts[upcoming.name] += 1
            upcoming = next(titles, None)
        for name, count in counts.items():
            if count > 2 or (count == 2 and len(counts) == 1):
                message = f'It names "{name}" again as if it were another item.'
                yield Finding("repeats", message, "style", reading.text[start:end], start)


@RULES.register("beside-the-point", reads=True)
def beside_the_point(reading: Reading, case: Case) -> Iterator[Finding]:
    """No cited row shares a category with the item, though the data describes them all."""
    cited = [mention for mention in reading.mentions if mention.rows]
    items = [case.history[row].item for mention in cited for row in mention.rows]
    wanted = set(case.item.categories)
    if case.item.categories and items and all(each.categories and not wanted & {*each.categories} for each in items):
        first = cited[0]
        message = f'"{first.name}" has no category in common with "{case.item.name}".'
        yield Finding(
            "beside-the-point",
            message,
            "beside-the-point",
            reading.text[first.start : first.end],
            first.start,
            first.rows,
        )
