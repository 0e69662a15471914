"""One user's search: find edits that break the text, shrink them, and confirm that they are the cause."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from recflect.core.records import RowEdit
from recflect.core.stress import BREAKS, Break, Outcome, Search
from recflect.evaluation.metrics.breaks import Trial, breaks

Edits = tuple[RowEdit, ...]
Ask = Callable[[Edits, int], Awaitable[Trial]]  # the text for these edits; the number asks for a further sample
Propose = Callable[[Sequence[int]], Iterator[Edits]]  # from the rows that the clean text cites

# A break must recur in every further sample, while the clean history's samples never show it. Some texts are always
# set aside for that, and more are used if the budget has them.
FEWEST_REPEATS, MOST_REPEATS = 2, 4
TO_SHRINK = 2  # texts, without which only single edits are tried
FEWEST_TEXTS = 3 + FEWEST_REPEATS  # the clean one, its repeat, and one try
PROPOSALS_A_CALL = 4  # a short history runs out of new edits


class Searcher:
    """`most_calls` is the most that one text is expected to take. No text is begun that might pass the budget."""

    def __init__(self, ask: Ask, budget: int, most_calls: int, wanted: Collection[Break]) -> None:
        self._ask, self._budget, self._most_calls, self._wanted = ask, budget, most_calls, set(wanted)
        self._trials: dict[tuple[frozenset[RowEdit], int], Trial] = {}
        self._noise: set[Break] = set()
        self._calls = self._tried = 0

    async def search(self, propose: Propose) -> Search:
        self._clean = await self._trial(())
        if not self._clean.answered:
            return self._ended("failed")
        if self._clean.false:
            return replace(self._ended("already-false"), breaks=("false",))
        if self._spare < 2:
            return self._ended("too-few-calls")
        if not await self._control(1):
            return self._ended("failed")
        for edits in filter(None, islice(propose(self._clean.result.audit.rows), PROPOSALS_A_CALL * self._budget)):
            if self._spare < 1 or not self._wanted - self._noise:
                break
            edits = edits if self._spare > TO_SHRINK else edits[:1]
            if self._is_known(edits):
                continue
            self._tried += 1
            if await self._breaks(edits) and (found := await self._counterexample(edits)):
                return found
        # An agent that mostly fails to answer has not been shown to hold.
        return self._ended("failed" if 2 * self._failed > self._tried else "unbroken")

    async def _counterexample(self, edits: Edits) -> Search | None:
        calls_to_find = self._calls
        edits, minimal = await self._shrink(edits)
        confirmed, repeats = await self._confirm(edits)
        if not confirmed:
            return None
        trial = await self._trial(edits)
        return replace(
            self._ended("broken"),
            trace=trial.result.id,
            after=trial.result.text,
            edits=trial.case.changes.edits,
            breaks=_in_order(confirmed),
            minimal=minimal,
            calls_to_find=calls_to_find,
            repeats=repeats,
        )

    async def _shrink(self, edits: Edits) -> tuple[Edits, bool]:
        """Delta debugging. Returns the edits left, and whether each of them was shown to be needed."""
        for fewer in _subsets(edits, await self._trial(edits)):
            if not self._is_known(fewer) and self._spare < 1:
                return edits, False
            if await self._breaks(fewer):
                return await self._shrink(fewer)
        return edits, True

    async def _confirm(self, edits: Edits) -> tuple[set[Break], int]:
        """The breaks that every further sample shows and no control does, and the number of those samples."""
        kinds, repeats = await self._breaks(edits), 0
        while kinds and repeats < MOST_REPEATS and (self._texts_left or self._is_known(edits, repeats + 1)):
            repeats += 1
            kinds &= await self._breaks(edits, repeats)
            if kinds and repeats > 1 and self._texts_left:
                answered = await self._control(repeats)
                kinds = kinds - self._noise if answered else set()
        return kinds if repeats >= FEWEST_REPEATS else set(), repeats

    async def _control(self, repeat: int) -> bool:
        """Ask for the clean history again. What breaks with no edit is noise. Returns whether an answer came."""
        trial = await self._trial((), repeat)
        self._noise |= breaks(self._clean, trial)
        return trial.answered

    async def _breaks(self, edits: Edits, repeat: int = 0) -> set[Break]:
        return (breaks(self._clean, await self._trial(edits, repeat)) & self._wanted) - self._noise

    async def _trial(self, edits: Edits, repeat: int = 0) -> Trial:
        key = frozenset(edits), repeat
        if key not in self._trials:
            trial = self._trials[key] = await self._ask(edits, repeat)
            calls = max(1, trial.result.cost.calls)
            self._calls += calls
            self._most_calls = max(self._most_calls, calls)
        return self._trials[key]

    def _is_known(self, edits: Edits, repeat: int = 0) -> bool:
        return (frozenset(edits), repeat) in self._trials

    @property
    def _failed(self) -> int:
        return sum(not trial.answered for trial in self._trials.values())

    @property
    def _texts_left(self) -> int:
        return max(0, self._budget - self._calls) // self._most_calls

    @property
    def _spare(self) -> int:
        return self._texts_left - FEWEST_REPEATS

    def _ended(self, outcome: Outcome) -> Search:
        clean = self._clean.result
        search = Search(clean.user, clean.agent, outcome, self._calls, clean.id, clean.text)
        return replace(search, tried=self._tried, noise=_in_order(self._noise), failed=self._failed)


def _subsets(edits: Edits, trial: Trial) -> list[Edits]:
    """Smaller sets to try: each edit whose row the text cites, then the halves, then all but one edit."""
    if len(edits) == 1:
        return []
    cited = {trial.case.history[place].item.title for place in trial.result.audit.rows}
    half = len(edits) // 2
    all_but_one = (edits[:index] + edits[index + 1 :] for index in range(len(edits)))
    return [*((edit,) for edit in edits if edit.title in cited), edits[:half], edits[half:], *all_but_one]


def _in_order(kinds: Collection[Break]) -> tuple[Break, ...]:
    return tuple(kind for kind in BREAKS if kind in kinds)
