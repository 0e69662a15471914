"""Narrow questions, for a small model. It never sees the history: it reads one sentence, and the rules do the proof.

In English it is asked whether the sentence makes a claim that would be false. A sentence in another language it first
restates in English.
"""

from collections.abc import Sequence
from dataclasses import replace

from recflect.checks.checker import Checker, proved
from recflect.checks.claims import Behaviour, Claim, Offer, Tried
from recflect.checks.judge import Judge
from recflect.checks.judging.ruling import Ruling
from recflect.checks.judging.suspicions import is_borne_out, offers, suspicions
from recflect.core.audit import UNREAD_LANGUAGE, Finding
from recflect.core.calls import Reply
from recflect.core.records import Inputs

# From this chance of a yes, the sentence makes the claim. Under the second, it does not.
SAYS_FROM, DENIES_UNDER = 0.5, 0.35
# Asked about habits, the model leans to yes whatever the sentence says.
HABIT_FROM = 0.9
MOST_CALLS = 24
LONGEST_SENTENCE = 600
RESTATED_TOKENS = 70
# What an answer of no can lay to rest. A count or an order that the rules could not work out stays unsure.
_READABLE = ("unread", "disliked-row", "unnamed-item")
# A title that was translated there and back may be any row, or the item.
_LOST_IN_TRANSLATION = ("not-in-history", "invented-title", "wrong-item")


async def ask_questions(judge: Judge, checker: Checker, text: str, inputs: Inputs, doubts: Sequence[Finding]) -> Ruling:
    """Go through the sentences in doubt, and stop at the first that is false."""
    hearing, left = _Hearing(judge, checker, text, inputs), list(doubts)
    for start, end in hearing.reading.sentences:
        here = [doubt for doubt in doubts if start <= doubt.start < end]
        if not here or end - start > LONGEST_SENTENCE or len(hearing.ruling.calls) >= MOST_CALLS:
            continue
        foreign = here[0].rule == UNREAD_LANGUAGE
        found = await (hearing.restated(start, end, here[0]) if foreign else hearing.questioned(start, end, here))
        left = [*(doubt for doubt in left if doubt not in here), *found]
        if any(finding.kind == "fault" for finding in found):
            break
    return replace(hearing.ruling, findings=left)


class _Hearing:
    """One text before the judge. Each method returns the findings that a sentence is left with."""

    def __init__(self, judge: Judge, checker: Checker, text: str, inputs: Inputs) -> None:
        self._judge, self._checker, self._text, self._inputs = judge, checker, text, inputs
        self.reading, self.ruling = checker.read(text, inputs), Ruling()

    async def questioned(self, start: int, end: int, doubts: Sequence[Finding]) -> list[Finding]:
        suspected: list[tuple[Claim, str]] = list(
            suspicions(self.reading, (start, end), doubts, self._checker.categories(self._inputs))
        )
        if any(doubt.rule == "unnamed-item" for doubt in doubts):
            suspected += offers(self.reading)
        denied = True
        for wording, claim in {wording: claim for claim, wording in suspected}.items():
            fault = next((each for each in proved([claim], self.reading, self._inputs) if each.kind == "fault"), None)
            if fault:
                at = fault.start if isinstance(claim, Offer) else start
                sentence = next(self._text[a:b] for a, b in self.reading.sentences if at < b)
                chance = await self._chance_of_yes(sentence, wording)
                says = (chance or 0) >= (HABIT_FROM if isinstance(claim, Behaviour) else SAYS_FROM)
                if says and is_borne_out(claim, sentence) and not await self._names_a_person(sentence, claim):
                    return [fault]
                denied &= chance is not None and chance < DENIES_UNDER
        return [doubt for doubt in doubts if not (denied and doubt.rule in _READABLE)]

    async def restated(self, start: int, end: int, doubt: Finding) -> list[Finding]:
        sentence = self._text[start:end]
        call = await self._judge.ask("restate", {"sentence": sentence}, max_tokens=RESTATED_TOKENS)
        self.ruling.calls.append(call)
        english = self._checker.read(call.reply.text, self._inputs)
        if call.reply.status != "ok" or english.foreign:
            return [doubt]
        self.ruling.rows.update(self._checker.check(english.text, self._inputs).rows)
        found = list(proved(english.claims, english, self._inputs))
        for each in found:
            if each.kind == "fault" and each.rule not in _LOST_IN_TRANSLATION:
                claim = next(english.text[a:b] for a, b in english.sentences if each.start < b)
                if (await self._chance_of_yes(sentence, claim) or 0) >= SAYS_FROM:
                    return [replace(each, span=sentence, start=start)]
        message = f"The judge reads this as: {english.text} That could not be proved."
        return [Finding("judge-unsure", message, "unsure", sentence, start)] if found else []

    async def _names_a_person(self, sentence: str, claim: Claim) -> bool:
        """A user may well have enjoyed an author or a director that no title in their history names."""
        if not (isinstance(claim, Tried) and claim.titles and claim.titles[0].kind == "unknown"):
            return False
        chance = await self._chance_of_yes(sentence, f'"{claim.titles[0].name}" is a person, not a title.')
        return chance is None or chance >= SAYS_FROM

    async def _chance_of_yes(self, sentence: str, claim: str) -> float | None:
        call = await self._judge.ask(
            "confirm", {"sentence": sentence, "claim": claim}, max_tokens=1, probabilities=True
        )
        self.ruling.calls.append(call)
        return _chance_of_yes(call.reply)


def _chance_of_yes(reply: Reply) -> float | None:
    """From the first token's probabilities or, where a server gives none, the word itself. None if it is neither."""
    tokens = reply.first_tokens or {"".join(reply.text.split()[:1]): 1.0}
    yes, no = (sum(p for token, p in tokens.items() if token.strip(" .,*").lower() == word) for word in ("yes", "no"))
    return yes / (yes + no) if yes + no > 0.5 else None
