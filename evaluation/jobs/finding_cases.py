"""The query language of `cases --search` and the TUI: words, and comparisons such as keyword<0.2 or model:big."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from recflect.core.arms import DIMENSIONS, labels_with, levels_of
from recflect.core.errors import InputError
from recflect.core.registry import short_name
from recflect.core.runs import Run
from recflect.core.text import require_known, whole_characters
from recflect.evaluation.jobs.registry import job_of
from recflect.store.fields import FIELDS
from recflect.store.query import PERTURBED, Comparison, Operator, Query
from recflect.store.store import Store

# A colon and a blank follow many a word of a title, and so make a comparison only after a field's name.
_TERM = re.compile(
    rf'"[^"]*"?|(?<!\S)(?P<name>(?P<field>{"|".join([*DIMENSIONS, *FIELDS])})|[^\W\d][\w.-]*)'
    r'(?: *(?P<sign>[<>!=]=|[<>=≤≥≠]) *|:(?(field) *)(?=\S))(?P<value>"[^"]*"?|\S*)'
)
_SIGNS = {None: "=", "==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_TESTS: dict[str, Callable[[float, float], bool]] = {
    "=": math.isclose,
    "!=": lambda value, wanted: not math.isclose(value, wanted),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_WORDS_FOR_NUMBERS = {"true": 1, "yes": 1, "false": 0, "no": 0}


class Term(NamedTuple):
    name: str
    sign: Operator
    value: str

    @property
    def number(self) -> float:
        try:
            number = float(_WORDS_FOR_NUMBERS.get(self.value.lower(), self.value))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self.name} is compared with a number, as in {self.name}<0.5, and not {self.value!r}.")
        return number


def terms_of(search: str) -> list[Term]:
    """What stands in quotation marks is words, whatever it looks like."""
    found = (each for each in _TERM.finditer(search) if each["name"])
    return [Term(t["name"], cast(Operator, _SIGNS.get(t["sign"], t["sign"])), t["value"].strip('"')) for t in found]


def needs_values(search: str) -> bool:
    """Whether it compares a measure, for which every result of the run must be read."""
    return any(term.name not in (*FIELDS, *DIMENSIONS, "robustness") for term in terms_of(search))


def searched(store: Store, query: Query, search: str) -> Query:
    """The query, narrowed to the traces that have every word and meet every comparison."""
    run, search, of_measures = store.runs.get(query.run), whole_characters(search), []
    query = replace(query, words=_TERM.sub(lambda found: "" if found["name"] else found[0], search))
    for term in terms_of(search):
        if _is_own_measure(run, term.name):
            of_measures.append(term)
        elif term.name == "user" and term.sign == "=" and term.value and query.user is None:
            query = replace(query, user=term.value)  # it has an index
        elif term.name == "robustness":
            query = query.also(PERTURBED, Comparison("robustness", term.sign, (term.number,)))
        elif term.name in FIELDS or term.name in DIMENSIONS:
            query = query.also(_comparison(store, run, term))
        else:
            of_measures.append(term)
    return replace(query, only=frozenset.intersection(*_meeting(store, run, of_measures))) if of_measures else query


def _is_own_measure(run: Run, name: str) -> bool:
    """The user's metric or criterion goes before a field of the same name."""
    return name in (*map(short_name, run.settings.metrics or ()), *run.settings.text_policy.rules)


def _comparison(store: Store, run: Run, term: Term) -> Comparison:
    name, sign, value = term
    if name in FIELDS and FIELDS[name].kind == "number":
        return Comparison(FIELDS[name].sql, sign, (term.number,))
    if sign not in ("=", "!=") or not value:
        raise InputError(f"{name} is no number. Write {name}:VALUE, or {name}!=VALUE.")
    if name in DIMENSIONS:
        return Comparison("agent", sign, labels_with(levels_of(run.arms), name, value))
    field = FIELDS[name]
    if field.kind == "text":
        return Comparison(field.sql, "contains" if sign == "=" else "lacks", (value,))
    if known := (store.runs.kinds(run.id) if name == "perturbation" else field.values):
        require_known(name, value, known)
    return Comparison(field.sql, sign, (value,))


def _meeting(store: Store, run: Run, terms: list[Term]) -> Iterator[frozenset[int]]:
    """For each term, the traces whose value meets it. They are the values that the run's report averages."""
    from recflect.evaluation.jobs.reporting import values_of

    job = job_of(run)
    measures = job.measures(run.settings.part(job.settings))
    known = dict.fromkeys([*DIMENSIONS, *FIELDS, *(name for name, each in measures.items() if not each.slow)])
    for term in terms:
        try:
            require_known("measure or field", term.name, known)
        except InputError as error:
            raise InputError(f'{error} To look for it as words, put it in "quotation marks".') from None
    wanted = [term.number for term in terms]
    tallies = values_of(store, run, job).tallies.values()
    for term, number in zip(terms, wanted, strict=True):
        yield frozenset(
            tally.answers[key].trace
            for tally in tallies
            for key, value in measures[term.name].by_case(tally.values).items()
            if key in tally.answers and _TESTS[term.sign](value, number)
        )
