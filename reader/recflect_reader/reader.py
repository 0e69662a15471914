"""Reading a whole text with the trained model: tag it, link its marks to the data, and make claims of them."""

from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path

from recflect.checks.categories import CategoryWords
from recflect.checks.language import ENGLISH, is_plainly_not, language_of
from recflect.checks.reader import Reading, frame_of
from recflect.checks.sentences import sentence_spans
from recflect.checks.titles import Mention
from recflect.core.records import Inputs
from recflect_reader.claiming import claims_of
from recflect_reader.linked import MASK, Linked
from recflect_reader.linking import TitleLinker, as_category, link_category
from recflect_reader.marks import NAMES, Mark, overlap
from recflect_reader.model import Model

VERSION = 1  # rises with any change of code that can alter a verdict
SHIPPED = Path(__file__).with_name("weights.safetensors")


class Trained:
    def __init__(self, weights: str | Path = SHIPPED) -> None:
        self._model = Model(Path(weights))
        self.name = f"trained {VERSION} ({self._model.hash})"
        # The tags do not depend on the history, and a text is often read against several.
        self._tags = lru_cache(maxsize=512)(self._model.tagger.tag)

    def read(self, text: str, mentions: tuple[Mention, ...], categories: CategoryWords, inputs: Inputs) -> Reading:
        tags, model = self._tags(text), self._model
        marks = [as_category(mark, text, mentions, categories) for mark in tags.marks()]
        titled: list[Mark | Mention] = [
            *(mark for mark in marks if mark.role in NAMES),
            *(each for each in mentions if each.rows),
        ]
        language = language_of(prose := _masked(text, titled, " "))
        titles = TitleLinker(text, language, inputs, model).link(marks, mentions)
        # The splitter sees none of a title's own full stops.
        sentences = tuple(sentence_spans(masked := _masked(text, titles, MASK)))
        linked = _masked(text, [each for each in titles if each.kind != "unknown"], " ")
        if self._is_foreign(language, prose, inputs):
            foreign = sentences
        else:
            pieces = ((span, linked[slice(*span)]) for span in sentences)
            foreign = tuple(span for span, said in pieces if self._is_foreign(language_of(said, True), said, inputs))
        others = [mark for mark in marks if mark.role not in NAMES and not any(overlap(mark, each) for each in titles)]
        in_order: list[Mark | Mention] = sorted([*titles, *others], key=attrgetter("start"))
        link = cache(lambda said: link_category(said, categories, model))
        found = claims_of(Linked(tags, masked, in_order, link, categories, model.lexicon.numbers, inputs))
        claims = (each for each in found if not any(start <= each.span[0] < end for start, end in foreign))
        frame = frame_of(text, titles)
        return Reading(text, tuple(titles), tuple(dict.fromkeys(claims)), sentences, foreign, language, frame)

    def _is_foreign(self, language: str, prose: str, inputs: Inputs) -> bool:
        """A private row is found by its spelling alone, so a text that could translate one is left to a judge."""
        if inputs.private:
            return language != ENGLISH
        known = self._model.lexicon.languages
        return language not in known and all(is_plainly_not(each, prose) for each in known)


def _masked(text: str, titles: Sequence[Mark | Mention], mask: str) -> str:
    letters = list(text)
    for each in titles:
        letters[each.start : each.end] = mask * (each.end - each.start)
    return "".join(letters)
