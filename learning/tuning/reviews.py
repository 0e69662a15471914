"""Users' true reviews as examples."""

from collections.abc import Iterator
from itertools import chain, islice, tee

from recflect.agents.prompting import Prompter
from recflect.agents.review.check import tone_fits
from recflect.agents.review.retrieval import LONGEST_ASKED
from recflect.agents.review.task import Review
from recflect.agents.specs import AGENTS
from recflect.checks.sentences import sentence_spans
from recflect.core.records import Case, Inputs
from recflect.core.text import first_sentences, words
from recflect.data.dataset import Dataset
from recflect.evaluation.jobs.reviews.cases import every_review
from recflect.learning.jobs import TrainSettings
from recflect.learning.tuning.examples import Example
from recflect.prompts.pack import Pack

MOST_USES = 3


class _KnownLength(Review):
    """Asks for as many words as the answer has. Taught a guess, a model would learn to ignore the number."""

    length = 0

    def length_to_ask(self, inputs: Inputs) -> int:
        return self.length


def from_reviews(dataset: Dataset, settings: TrainSettings, pack: Pack) -> Iterator[Example]:
    """With `balance`, reviews of disliked items take turns with the others, and may come up to three times.

    Most reviews are kind, and a model that meets them in their true shares stays kind whatever the rating.
    """
    task = _KnownLength(dataset.catalogue(), settings)
    balance, disliked = settings.balance and settings.ratings, dataset.scale.disliked

    def examples(cases: Iterator[Case]) -> Iterator[Example]:
        for case in cases:
            if answer := _fitting_start(case) if balance else first_sentences(case.truth, LONGEST_ASKED):
                task.length = len(words(answer))
                prompt = Prompter(case.inputs, task, AGENTS[settings.pupil], pack).messages("reason", ())
                yield Example(case.user, prompt, answer, generated=False)

    if not balance:
        yield from examples(every_review(dataset, settings, lambda rating: True))
        return
    others = examples(every_review(dataset, settings, lambda rating: not disliked(rating)))
    yield from _in_turns(examples(every_review(dataset, settings, disliked)), others)


def _in_turns(scarce: Iterator[Example], others: Iterator[Example]) -> Iterator[Example]:
    """One of each in turn. The scarce ones start again when they run out, but only while others are left."""
    first, *copies = tee(scarce, MOST_USES)
    repeated = chain(first, *copies)
    for other in others:
        yield other
        yield from islice(repeated, 1)
    yield from first


def _fitting_start(case: Case) -> str:
    """The longest start of the review whose tone fits its rating, in whole sentences; empty if there is none.

    Many complaints open with praise, so one that is cut for length can come out as a kind review.
    """
    text = first_sentences(case.truth, LONGEST_ASKED)
    starts = (text[:end] for _, end in reversed(sentence_spans(text)))
    return next((start for start in starts if tone_fits(start, case.inputs)), "")
