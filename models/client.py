"""Calling a model through langchain-openai, with the one retry layer."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

from langchain_openai import ChatOpenAI
from langsmith import tracing_context

from recflect.core.calls import SYSTEM_ROLE, Call, Reply
from recflect.core.errors import ModelError
from recflect.core.options.models import ModelOptions
from recflect.core.progress import Progress
from recflect.core.text import one_line
from recflect.models.answers import Answer, reply_of
from recflect.models.deadline import Deadline
from recflect.models.endpoint import Endpoint
from recflect.models.network import why_unreachable
from recflect.models.refusals import Cause, Refusal
from recflect.models.request import Model, Request, without_system_role
from recflect.models.throttle import Throttle
from recflect.models.transport import MOST_REPLY_BYTES, OversizedReplyError, StatusError, ask, stream

FIRST_RETRY_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 300
FAILURES_IN_A_ROW = 12
# No tokenizer packs ordinary text this densely, so fewer prompt tokens than this implies means a cut prompt.
MOST_CHARACTERS_A_TOKEN = 7

_CURES: dict[Cause, str] = {
    "key": "Check the key; name the variable that holds it with --api-key-env.",
    "proxy": "Put the proxy's user and password in its variable, as in http://USER:PASSWORD@HOST:PORT.",
    "address": "Check --model ({model}) and --base-url, which usually ends in /v1.",
    "credit": "Add credit to the account.",
}
_INSTEAD = {
    "max_tokens": "max_completion_tokens goes instead",
    SYSTEM_ROLE: "the instruction joins the first user message",
}


class ChatModel(Model):
    """A model on a server. A failed call comes back as a reply; only what would fail every call raises ModelError."""

    def __init__(
        self,
        endpoint: Endpoint,
        chat: ChatOpenAI,
        settings: ModelOptions,
        throttle: Throttle,
        progress: Progress,
        on_answer: Callable[[Call], None],
    ) -> None:
        super().__init__(endpoint, settings, on_answer)
        self._chat, self._progress = chat, progress
        self._throttle, self._deadline = throttle, Deadline(settings.timeout, throttle.ceiling)
        self._told: set[str] = set()
        self._failures, self._has_answered = 0, False

    async def complete(self, request: Request) -> Reply:
        """Send the request, and again without any part that the server complains of.

        Such a part is left out of later calls only once that has helped, since a complaint can be misread.
        """
        attempt, waited, suspects = 0, 0.0, set[str]()
        parts = {*self._parameters(request, ()), *(SYSTEM_ROLE for each in request.messages if each.role == "system")}
        while True:
            async with self._throttle.slot():
                without = (self._refused | suspects) & parts
                # Under either of its names, the token limit gives the same reply.
                refused = tuple(sorted(without - {"max_tokens"}))
                if refused and request.recall and (stored := await request.recall(refused)):
                    self._leave_out(suspects)
                    return stored
                sent = (
                    replace(request, messages=without_system_role(request.messages))
                    if SYSTEM_ROLE in without
                    else request
                )
                parameters = self._parameters(request, without)
                try:
                    outcome: Reply | Exception = await self._send(sent, parameters)
                except Exception as error:  # the libraries raise all manner of errors on a malformed reply
                    outcome = error
            if isinstance(outcome, Reply):
                self._leave_out(suspects)
                return self._answered(sent, replace(outcome, parameters=parameters, refused=refused))
            if not isinstance(outcome, StatusError):
                problem = self._problem(outcome, last_try=attempt >= self._settings.retries)
            else:
                refusal = Refusal.read(outcome.status, outcome.body, sent.messages, parameters)
                problem = f"status {refusal.status}: {self._describe(refusal.message)}"
                cause = refusal.cause(self._has_answered)
                self._stop_if_hopeless(cause, refusal, problem)
                if cause == "rate" or (cause == "passing" and _seconds_from_now(outcome.retry_after)):
                    waited += self._wait_for_limit(outcome.retry_after, waited, problem)
                    continue
                if cause == "bad-json":
                    return self._answered(sent, Reply("empty", error=problem, parameters=parameters, refused=refused))
                if cause == "prompt":
                    self._tell_once(cause, f"{self.name} refuses a prompt, so that case fails: {problem}.")
                    return Reply("error", error=problem, parameters=parameters)
                if part := refusal.part_named(parts - without):
                    suspects.add(part)
                    continue
                if cause == "unknown":
                    return self._failed(problem, parameters)
            if attempt >= self._settings.retries:
                return self._failed(problem, parameters)
            await asyncio.sleep(min(30, FIRST_RETRY_SECONDS * 2**attempt) * random.uniform(0.75, 1.25))
            attempt += 1

    async def _send(self, request: Request, parameters: dict[str, Any]) -> Reply:
        started = time.perf_counter()
        try:
            async with self._deadline.running():
                answer = await self._ask(request, parameters)
        except OversizedReplyError:
            return Reply("cut-off", error=f"the reply is larger than the limit of {MOST_REPLY_BYTES:,} bytes")
        answer = answer._replace(text=self._hide_key(answer.text), reasoning=self._hide_key(answer.reasoning))
        reply, characters = reply_of(answer, request.schema), sum(len(each.content) for each in request.messages)
        cut = reply.prompt_tokens is not None and reply.prompt_tokens * MOST_CHARACTERS_A_TOKEN < characters
        return replace(
            reply,
            at_limit=reply.at_limit and not request.max_tokens,
            seconds=round(time.perf_counter() - started, 3),
            warning=f"the server read only {reply.prompt_tokens} tokens of {characters} characters" if cut else "",
        )

    async def _ask(self, request: Request, parameters: dict[str, Any]) -> Answer:
        traced, show = self._settings.langsmith, request.on_text
        with tracing_context(enabled=traced) if traced or show else nullcontext():  # else no callback runs
            if show:
                return await stream(self._chat, request.messages, parameters, lambda text: show(self._hide_key(text)))
            return await ask(self._chat, request.messages, parameters, traced)

    def _answered(self, sent: Request, reply: Reply) -> Reply:
        self._failures, self._has_answered = 0, True
        self._throttle.succeeded()
        if reply.answered:
            self.charge(Call(self.name, sent.messages, reply))
        if reply.error:
            self._tell_once("unusable", f"An answer from {self.name} can't be used: {reply.error}.")
        elif reply.reasoning_used_limit or (reply.status == "cut-off" and (reply.reasoning or reply.reasoning_tokens)):
            cure = "Raise --max-tokens, or have" if reply.at_limit else "Have"
            self._tell_once(
                "reasoning",
                f"{self.name} used up its tokens on reasoning. {cure} "
                """it reason less, with --extra-body '{"reasoning_effort": "low"}' or whatever its server takes.""",
            )
        return reply

    def _problem(self, error: Exception, last_try: bool) -> str:
        """Describe an error that came with no status. If no connection could be made, the last try stops the run."""
        if isinstance(error, TimeoutError):
            return f"no reply within {self._settings.timeout:g} s (see --timeout)"
        problem = self._describe(error.__cause__ if str(error.__cause__ or "") else error)
        cure = why_unreachable(self._endpoint, error)
        if cure and last_try:
            raise ModelError(f"Can't reach the model server at {self._endpoint.url}: {problem}. {cure}.")
        return f"the reply holds no completion: {problem}"

    def _stop_if_hopeless(self, cause: Cause, refusal: Refusal, problem: str) -> None:
        cure = _CURES.get(cause, "").format(model=self.name)
        if cause == "unknown" and not self._has_answered and any(name in refusal.complaint for name in self._extra):
            cure = "Check --extra-body; write MODEL=JSON if it suits only one of the models."
        if cure:
            raise ModelError(f"{self._endpoint.url} answered with {problem}. {cure}")

    def _wait_for_limit(self, retry_after: str | None, waited: float, problem: str) -> float:
        seconds = max(_seconds_from_now(retry_after) or waited, FIRST_RETRY_SECONDS)
        if waited + seconds > LONGEST_WAIT_SECONDS:
            raise ModelError(f"{self._endpoint.url} answered with {problem}. It needs a wait of {seconds:,.0f} s.")
        self._tell_once("rate", f"{self._endpoint.url} answered with {problem}. Waiting to try again.")
        if self._throttle.back_off(seconds) and seconds >= 1:
            self._progress.waiting(seconds)
        return seconds

    def _leave_out(self, parts: set[str]) -> None:
        for part in sorted(parts - self._refused):
            self._refused.add(part)
            self._progress.note(f"{self.name} refuses {part}; {_INSTEAD.get(part, 'no agent sends it now')}.")

    def _tell_once(self, topic: str, message: str) -> None:
        if topic not in self._told:
            self._told.add(topic)
            self._progress.note(message)

    def _failed(self, problem: str, parameters: dict[str, Any]) -> Reply:
        self._failures += 1
        if self._failures >= FAILURES_IN_A_ROW:
            raise ModelError(
                f"{FAILURES_IN_A_ROW} calls in a row to {self._endpoint.url} failed, the last with {problem}. "
                "Check the server's log."
            )
        return Reply("error", error=problem, parameters=parameters)

    def _describe(self, cause: object) -> str:
        return one_line(self._hide_key(str(cause) or type(cause).__name__), 300).rstrip(".")

    def _hide_key(self, text: str) -> str:
        """Blank the key where a server quotes it back. Very short ones are placeholders, and would match words."""
        return text.replace(self._endpoint.key, "[key]") if len(self._endpoint.key) >= 8 else text


def _seconds_from_now(retry_after: str | None) -> float | None:
    if not retry_after:
        return None
    try:
        if retry_after[0].isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
