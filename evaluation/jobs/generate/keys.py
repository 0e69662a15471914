"""The key of an output's row. It holds hashes of all that decides the text, so that a stale row is never kept."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from recflect.checks.readers import reader_named
from recflect.core.agent_names import agent_label, split_agent
from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.core.seeds import digest
from recflect.core.sources import code_hash
from recflect.data.dataset import Dataset
from recflect.evaluation.jobs.generate.job import GenerateSettings
from recflect.evaluation.jobs.generate.output import Line
from recflect.models.embedded.weights import fingerprint
from recflect.prompts.migrations import as_inherited_then
from recflect.prompts.pack import PACK_FILE, Pack

Pair = tuple[str, str]  # the ids of a user and of an item

# Those that only set the pace may change between the sittings that write one file.
_OF_WRITING = (
    *("model", "reflector_model", "frequency_penalty", "extra_body", "exact", "rounds", "drafts", "evidence"),
    *("temperature", "seed", "window", "ratings", "recommender"),
)
_CAUSES = (
    "from other data: the log, its items, its users or its scale differ",
    "by another agent, model, server or pack, or with other flags for writing",
    "with another reader, judge, house style, policy or rules, or the code of a rule has changed",
)
_CURE = "Give --refresh to keep the texts that still hold, or name another file."
_PART = 6  # characters of each cause's hash


class Keys:
    def __init__(self, dataset: Dataset, settings: GenerateSettings, pack: Pack) -> None:
        self._data, self._settings, self._pack = dataset, settings, pack
        parts = (_of_data(dataset), _of_writing(settings, pack), _of_checking(settings))
        self._parts = [part[:_PART] for part in parts]
        self._recipe = "".join(self._parts)
        self.stamp: Callable[[str], str] = lru_cache(maxsize=65536)(self._stamp)
        self._of_item = lru_cache(maxsize=65536)(lambda item: repr(dataset.items[dataset.index_of[item]]))

    def pairs(self) -> Iterator[Pair]:
        for user, items in (self._data.recommendations or {}).items():
            yield from ((user, item) for item in items)

    def is_wanted(self, pair: Pair) -> bool:
        return pair[1] in (self._data.recommendations or {}).get(pair[0], ())

    def of(self, pair: Pair) -> str:
        return f"{self._recipe}_{digest(pair[0], self._of_item(pair[1]))[:16]}"

    def _stamp(self, user: str) -> str:
        """A hash of all that the data holds on this user, with the details of the items that they have had."""
        data = self._data
        if (place := data.user_index.get(user)) is None:
            return ""
        rows = slice(data.offsets[place], data.offsets[place + 1])
        items = [self._of_item(data.items[index].id) for index in data.item_of_row[rows].tolist()]
        texts = [each[rows].to_list() for each in (data.reviews, data.columns) if each is not None]
        numbers = data.ratings[rows].tolist(), data.times[rows].tolist()
        return digest(items, data.private_titles(place), texts, numbers, data.profile(place), repr(data.scale))[:8]

    def differs(self, line: Line) -> set[str]:
        """What is not as it was when an earlier day's row was written, of "writing", "checking" and "data"."""
        recipe, _, row = line["key"].partition("_")
        is_of_0_2, pair = len(recipe) != len(self._recipe), (line["user"], line["item"])
        same = {
            "writing": is_of_0_2 or recipe[_PART : 2 * _PART] == self._parts[1],
            "checking": not is_of_0_2 and recipe.endswith(self._parts[2]),
            "data": self.of(pair).endswith(row) and line["basis"].startswith(f"{self.stamp(pair[0])}."),
        }
        return {name for name, is_same in same.items() if not is_same}

    def renewed(self, line: Line) -> Line:
        """The row with the key that it has today. A text that today's command would not have written is refused."""
        recipe, _, row = line["key"].partition("_")
        if recipe == self._recipe:
            return line
        if len(recipe) != len(self._recipe):
            if recipe in self._recipes_of_0_2:
                return line | {"key": self._keys_of_0_2.get(row, line["key"])}
            cause = "from another log, agent, model or pack"
        else:
            cause = next(why for at, why in enumerate(_CAUSES) if not recipe.startswith(self._parts[at], at * _PART))
        if line["status"] != "ok":
            return line | {"key": f"{self._recipe}_{row}"}
        raise InputError(f"{self._settings.out} was written {cause}. {_CURE}")

    def require_all_wanted(self, written: Collection[str]) -> int:
        """Refuse texts whose recommendation is gone or has changed. Returns the number of recommendations."""
        if written and (stale := len(written) - sum(self.of(pair) in written for pair in self.pairs())):
            raise InputError(
                f"{self._settings.out} has texts for {stale:,} recommendations that were withdrawn, or whose "
                f"item has changed. {_CURE}"
            )
        return sum(map(len, (self._data.recommendations or {}).values()))

    # The migration of a file of release 0.2.0, whose keys covered less. Its rows get today's keys when it is opened.

    @cached_property
    def _recipes_of_0_2(self) -> set[str]:
        settings, data, pack = self._settings, self._data, self._pack
        if settings.policy.rules:  # that release had none
            return set()
        chosen = settings.model_dump(
            mode="json", include={*_OF_WRITING, "judge_model", "house_style", "reader"}, exclude_defaults=True
        )
        named = list(map(agent_label, (*settings.agents, *(settings.rules or ()))))
        log = hashlib.sha256(b"".join(column.tobytes() for column in (data.offsets, data.ratings, data.times)))
        inherited = [name for name in pack.templates if pack.inherits(name)]
        templates = as_inherited_then(pack.templates, inherited, pack.parent)
        documents = (templates, {**templates, PACK_FILE: pack.evidence})
        return {digest(chosen, named, digest(document)[:12], log.hexdigest())[:8] for document in documents}

    @cached_property
    def _keys_of_0_2(self) -> dict[str, str]:
        return {digest(*pair)[:16]: self.of(pair) for pair in self.pairs()}


def _of_data(data: Dataset) -> str:
    """The recommended items are left out, so that a longer list of recommendations can go on in the same file."""
    logged, item_of_row = np.unique(data.item_of_row, return_inverse=True)
    whole = hashlib.sha256(repr((data.scale, list(data.users), [data.items[index] for index in logged])).encode())
    for column in (data.offsets, item_of_row, data.ratings, data.times):
        whole.update(column.astype(np.float64).tobytes())
    for texts in (data.reviews, data.columns, data.profiles):
        for part in pl.DataFrame({"": texts}).iter_slices(100_000) if texts is not None else ():
            whole.update(part.write_ndjson().encode())
    return whole.hexdigest()


def _of_writing(settings: GenerateSettings, pack: Pack) -> str:
    [agent], chosen = settings.agents, settings.model_dump(mode="json", include=set(_OF_WRITING), exclude_defaults=True)
    chosen["recommender"] = code_hash(settings.recommender, "recommender")
    models = [
        _model(settings.model[0], settings.base_url),
        _model(settings.reflector_model, settings.reflector_base_url),
    ]
    return digest(chosen, agent_label(agent), code_hash(split_agent(agent)[1], "agent"), pack.hash, models)


def _of_checking(settings: GenerateSettings) -> str:
    judge = _model(settings.judge_model, settings.judge_base_url or settings.base_url)
    rules = [code_hash(rule, "rule") for rule in settings.rules or ()]
    reader = reader_named(settings.reader).name
    return digest(reader, judge, settings.judge_columns, settings.house_style, rules, settings.policy.model_dump())


def _model(name: str | None, base_url: str | None) -> object:
    """What tells one model from another of its name: its server, or its files."""
    if name is None:
        return None
    if name.startswith("openai:"):
        return name, os.environ.get("OPENAI_BASE_URL")
    if base_url:
        return name, base_url.rstrip("/")
    path = user_path(name)
    return name, fingerprint(*filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path]))
