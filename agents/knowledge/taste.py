"""What a history shows of someone's taste, and what a text says of it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from recflect.agents.task import Task
from recflect.checks.categories import CategoryWords
from recflect.checks.titles import Mention, TitleFinder
from recflect.core.audit import Audit, Finding
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, History, Inputs, Scale

NAMED = 2
EASY_ABOVE, HARD_BELOW = 0.78, 0.62

_CLAUSE = re.compile(
    r"[.!?;\n]|,? \b(?:but|while|whereas|however)\b|,? and (?=(?:they |is |are )?(?:dislike|avoid|not|do))"
)
_AGAINST = re.compile(r"\b(?:dislik\w+|hat(?:e|es|ed)|avoid\w*|not|less|put off)\b|n't\b", re.I)


@dataclass(frozen=True)
class Taste:
    """`liked` and `disliked` hold every category with such a row; `likes` and `dislikes` are the clearest few."""

    liked: frozenset[str]
    disliked: frozenset[str]
    likes: tuple[str, ...]
    dislikes: tuple[str, ...]
    standard: str

    @classmethod
    def of(cls, history: History, scale: Scale) -> "Taste":
        """With no ratings, having chosen an item is all the sign of liking that there is."""
        good: Counter[str] = Counter()
        bad: Counter[str] = Counter()
        for row in history:
            (good if row.rating is None or scale.liked(row.rating) else bad).update(row.item.categories)
        ranked = sorted({*good, *bad}, key=lambda name: (bad[name] - good[name], name))
        positions = [scale.position(row.rating) for row in history if row.rating is not None]
        mean = fmean(positions) if positions else None
        return cls(
            frozenset(good),
            frozenset(bad),
            tuple(name for name in ranked if good[name] and good[name] >= bad[name])[:NAMED],
            tuple(name for name in reversed(ranked) if bad[name] > good[name])[:NAMED],
            "" if mean is None else "easy" if mean > EASY_ABOVE else "hard" if mean < HARD_BELOW else "fairly easy",
        )


@dataclass(frozen=True)
class Statement:
    """`frame` is the text with a blank for each title. A clause is `against` if it denies or dislikes."""

    mentions: tuple[Mention, ...]
    frame: str
    clauses: tuple[tuple[str, bool, tuple[str, ...]], ...]

    @property
    def rows(self) -> tuple[int, ...]:
        return tuple(sorted({row for mention in self.mentions for row in mention.rows}))

    @property
    def categories(self) -> tuple[str, ...]:
        return tuple(sorted({name for _, _, named in self.clauses for name in named}))

    def audit(self, findings: tuple[Finding, ...], rows: tuple[int, ...]) -> Audit:
        """The categories that knowledge names stand where an explanation's titles do: they are its evidence."""
        return Audit.of(
            findings, rows=rows, cited_titles=self.categories, frame=self.frame, checker="knowledge rules 2"
        )

    def unknown_titles(self) -> Iterator[Finding]:
        for mention in self.mentions:
            if mention.kind in ("elsewhere", "invented"):
                yield Finding("not-in-history", f'"{mention.name}" is not in the history.')


class KnowledgeTask(Task):
    takes_evidence, teachable = False, True

    def __init__(self, catalogue: Catalogue, options: CheckOptions) -> None:
        super().__init__(catalogue, options)
        self._titles, self._categories = TitleFinder(catalogue), CategoryWords(catalogue.categories)

    def read(self, text: str, inputs: Inputs) -> Statement:
        both = replace(inputs, history=inputs.history + inputs.detractor)
        mentions, frame = self._titles.find(text, both), text
        for mention in reversed(mentions):
            frame = f"{frame[: mention.start]}_{frame[mention.end :]}"
        clauses = (
            (clause, bool(_AGAINST.search(clause)), tuple(self._categories.named_in(clause)))
            for clause in _CLAUSE.split(frame)
        )
        return Statement(mentions, frame, tuple(clauses))

    def outline(self, text: str, inputs: Inputs) -> str:
        return self._categories.run.sub("_", self.read(text, inputs).frame)
