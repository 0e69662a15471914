"""What GEPA needs: a way to score a candidate, feedback on it, and a way to propose the next."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gepa import EvaluationBatch

from recflect.core.calls import Reply
from recflect.core.errors import RecflectError
from recflect.core.policy import PRIVATE
from recflect.core.records import Case, Inputs
from recflect.core.seeds import digest
from recflect.learning.search.candidates import EXAMPLES, INSTRUCTION, Assembler, Candidate
from recflect.learning.search.trials import Trial, Trials, UserCases
from recflect.learning.search.variants import variants_of
from recflect.prompts.pack import built_in_pack
from recflect.prompts.template import literal

EXAMPLE_ROWS = 5
MOST_EXAMPLES = 3
PROPOSAL_REQUEST = """A model explains recommendations under this instruction:

{instruction}

Here are some of its answers, each with what a checking program found:

{feedback}

Write a better instruction. Answers should be true to the history, stay the same when stray rows are added to it, \
and differ from user to user.{policy} Name no title. Reply with the instruction alone."""

_FENCED = re.compile(r"(?:```|~~~)[\w+-]*[ \t\r]*\n(.*?)(?:```|~~~|$)", re.DOTALL)
PLEASANTRIES = 10  # words

Feedback = Sequence[Mapping[str, Any]]


def example_inputs(inputs: Inputs) -> Inputs:
    """A worked example goes into every prompt, so it gets a short history."""
    start = max(0, len(inputs.history) - EXAMPLE_ROWS)
    drivers = tuple(row - start for row in inputs.drivers if row >= start)
    return replace(inputs, history=inputs.history[start:], affinities=inputs.affinities[start:], drivers=drivers)


class Adapter:
    def __init__(self, assembler: Assembler, trials: Trials) -> None:
        self._assembler, self._trials = assembler, trials
        self.proposed: set[str] = set()
        self.proposals: list[Reply] = []  # the proposer's
        # GEPA logs a proposer's errors and goes on, so one that the user must see waits here.
        self.error: RecflectError | None = None

    def should_stop(self, _state: object) -> bool:
        return self.error is not None or self._trials.exhausted()

    def evaluate(self, batch: list[UserCases], candidate: Candidate, capture_traces: bool = False) -> Any:
        trials = self._trials.run(self._assembler.pack(candidate), batch)
        return EvaluationBatch(trials, [trial.score for trial in trials], trials if capture_traces else None)

    def make_reflective_dataset(self, candidate: Candidate, batch: Any, parts: list[str]) -> dict[str, Feedback]:
        return {part: [{"trial": trial} for trial in batch.trajectories] for part in parts}

    def propose_new_texts(self, candidate: Candidate, feedback: Mapping[str, Feedback], parts: list[str]) -> Candidate:
        [part] = parts
        try:
            for text in self._proposals(candidate, part, [each["trial"] for each in feedback[part]]):
                if (key := digest({**candidate, part: text})) not in self.proposed:
                    self.proposed.add(key)
                    return {part: text}
        except RecflectError as error:
            self.error = error
        return {part: candidate[part]}

    def _proposals(self, candidate: Candidate, part: str, trials: list[Trial]) -> Iterator[str]:
        if part == EXAMPLES:
            yield from self._with_an_example(json.loads(candidate[part]), [trial.cases[0] for trial in trials])
            return
        if part == INSTRUCTION:
            yield from self._from_the_proposer(candidate[part], trials)
        findings = Counter(finding.rule for trial in trials for each in trial.findings for finding in each)
        yield from variants_of(part, candidate[part], findings, self._trials.policy)

    def _with_an_example(self, examples: list[list[str]], cases: list[Case]) -> Iterator[str]:
        """Examples are texts that the built-in reflective agent wrote for these users, and accepted."""
        for case in cases:
            if all(case.user != user for user, _ in examples):
                short = replace(case, inputs=example_inputs(case.inputs))
                [(trace, _)] = self._trials.write("reflective", built_in_pack(), [short])
                if trace.stop == "accepted" and trace.steps[trace.kept].cited:
                    yield json.dumps([*examples, [case.user, trace.text]][-MOST_EXAMPLES:])

    def _from_the_proposer(self, instruction: str, trials: list[Trial]) -> Iterator[str]:
        feedback = "\n\n".join(
            f"Answer: {text}\nFound: {' '.join(finding.message for finding in findings) or 'No flaw.'}"
            for trial in trials
            for text, findings in zip(trial.texts[:2], trial.findings[:2], strict=True)
            if all(finding.rule != PRIVATE for finding in findings)
        )
        shown = self._assembler.rendered(instruction, trials[0].cases[0].inputs) or "(none)"
        policy = "".join(f" {each}" for each in self._trials.policy.criteria.values())
        reply = self._trials.ask_proposer(PROPOSAL_REQUEST.format(instruction=shown, feedback=feedback, policy=policy))
        if reply:
            self.proposals.append(reply)
        if reply and reply.status == "ok":
            yield literal(_unfenced(reply.text))


def _unfenced(reply: str) -> str:
    """A fenced block is the instruction, unless it is an example within a longer one."""
    inside, around = " ".join(_FENCED.findall(reply)), _FENCED.sub("", reply)
    is_all = inside and len(around.split()) <= max(PLEASANTRIES, len(inside.split()))
    return (inside if is_all else _FENCED.sub(r"\1", reply)).strip("`\r\n ")
