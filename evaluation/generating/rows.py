"""From the rows of a recommendations file to cases, and from their explanations to rows of the output."""

import hashlib
from collections.abc import Container, Iterator
from dataclasses import replace

from recflect.core.options.checking import CheckOptions
from recflect.core.options.models import ModelOptions
from recflect.core.options.writing import WritingOptions
from recflect.core.records import CLEAN, Case, Inputs
from recflect.core.seeds import digest
from recflect.core.settings import Settings, agent_label
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.generating.output import Line
from recflect.evaluation.writing.serving import Explanation
from recflect.prompts.pack import Pack

_DECIDING = {*ModelOptions.model_fields, *WritingOptions.model_fields, *CheckOptions.model_fields, "seed", "window"}
# These may change between the sittings that write one file.
_PACE = {"concurrency", "timeout", "retries", "cache", "price", "budget", "langsmith", "max_tokens", "rules"}


class Rows:
    """Every recommendation, once. A row's key is `recipe`, a hash of what decides all texts, and a hash of the row."""

    def __init__(self, dataset: Dataset, settings: Settings, pack: Pack) -> None:
        self._data, self._maker = dataset, CaseMaker(dataset, settings)
        deciding = {name for name in _DECIDING - _PACE if not name.endswith(("base_url", "api_key_env"))}
        chosen = settings.model_dump(mode="json", include=deciding | {"ratings", "recommender"}, exclude_defaults=True)
        named = list(map(agent_label, (*settings.agents, *(settings.rules or ()))))
        log = hashlib.sha256()
        for column in (dataset.offsets, dataset.ratings, dataset.times):
            log.update(column.tobytes())
        self.recipe = digest(chosen, named, pack.hash, log.hexdigest())[:8]

    def pairs(self) -> Iterator[tuple[str, str]]:
        for user, items in (self._data.recommendations or {}).items():
            yield from ((user, item) for item in dict.fromkeys(items))

    def key(self, user: str, item: str) -> str:
        return f"{self.recipe}_{digest(user, item)[:16]}"

    def cases(self, done: Container[str]) -> Iterator[Case]:
        """One at a time. An item that the user has had before is left out of the history that explains it."""
        data, places = self._data, {name: place for place, name in enumerate(self._data.users)}
        for user, item_id in self.pairs():
            if self.key(user, item_id) in done:
                continue
            item = data.items[data.index_of[item_id]]
            subject = self._maker.subject(places[user], item) if user in places else None
            history = tuple(row for row in subject.inputs.history if row.item.id != item_id) if subject else ()
            if subject and history:
                yield self._maker.served(replace(subject, inputs=replace(subject.inputs, history=history)))
            else:
                yield Case(user, CLEAN, 0, Inputs((), item, data.scale), skipped="the user has no history in the log")

    def line(self, case: Case, result: Explanation) -> Line:
        return {
            "user": case.user,
            "item": case.item.id,
            "text": result.text or None,
            "verdict": result.audit.verdict,
            "safe": result.safe,
            "findings": " ".join(each.message for each in result.audit.findings if each.hard or each.kind == "unsure"),
            "status": "skipped" if case.skipped else "failed" if result.problem else "ok",
            "problem": result.problem,
            "cost": float(result.cost),
            "key": self.key(case.user, case.item.id),
        }
