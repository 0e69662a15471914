"""Examples to tune on: true reviews, or the accepted texts of stored runs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from recflect.agents.prompting import Prompter
from recflect.agents.specs import AGENTS, BASELINE
from recflect.agents.tasks import TASKS
from recflect.core.calls import Message
from recflect.core.errors import InputError
from recflect.core.records import STRANGER
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.core.text import first_sentences
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import in_pool
from recflect.evaluation.reviews.cases import every_review
from recflect.evaluation.writing.packs import load_packs, pack_of
from recflect.store.store import Store

# A model that learns longer reviews than this runs into the embedded engine's limit on an answer.
REVIEW_WORDS = 60


@dataclass(frozen=True)
class Example:
    """`generated` says that a model wrote the answer."""

    user: str
    prompt: tuple[Message, ...]
    answer: str
    generated: bool = True

    @property
    def chat(self) -> list[dict[str, str]]:
        return [
            {"role": each.role, "content": each.content} for each in (*self.prompt, Message("assistant", self.answer))
        ]


def from_reviews(dataset: Dataset, settings: Settings) -> Iterator[Example]:
    task, pack = TASKS["review"](dataset.catalogue(), settings), load_packs(settings, dataset)[0]
    for case in every_review(dataset, settings):
        prompt = Prompter(case.inputs, task, AGENTS[BASELINE], pack).messages("reason", ())
        yield Example(case.user, prompt, first_sentences(case.truth, REVIEW_WORDS), generated=False)


def from_comparison(store: Store, run: Run, pool: str) -> Iterator[Example]:
    """Final texts with no finding against them, as answers to the single pass's prompt.

    A stranger's history may be a test user's, so those cases are left out.
    """
    task = TASKS[run.settings.task](store.runs.catalogue(run.id), run.settings)
    packs = {arm.label: pack_of(store, run, arm) for arm in run.arms}
    seen = set()
    for result in store.traces.results(run.id):
        if result.kind == STRANGER or not in_pool(result.user, pool) or not result.audit.grounded:
            continue
        inputs = store.runs.case(result.case_id).inputs
        prompt = Prompter(inputs, task, AGENTS[BASELINE], packs[result.agent]).messages("reason", ())
        policy = run.settings.evidence or packs[result.agent].evidence
        if not task.flaws(result.text, inputs, policy) and prompt not in seen:
            seen.add(prompt)
            yield Example(result.user, prompt, result.text)


def write_chat(examples: Iterable[Example], file: str) -> None:
    """One {"messages": [...]} a line, as most tuning tools and services take it."""
    try:
        with Path(file).open("x", encoding="utf-8") as out:
            out.writelines(json.dumps({"messages": example.chat}) + "\n" for example in examples)
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}. Name a new file.") from None
