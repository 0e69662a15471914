"""Calling a model through langchain-openai, with the one retry layer."""

import asyncio
import random
import time
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai
from langchain_openai import ChatOpenAI

from recflect.core.calls import Reply
from recflect.core.errors import ModelError
from recflect.core.options.models import ModelOptions
from recflect.core.progress import Progress
from recflect.core.text import one_line
from recflect.models.answers import read_answer
from recflect.models.endpoint import Endpoint
from recflect.models.request import Request
from recflect.models.throttle import Throttle
from recflect.models.transport import ask, stream

FIRST_RETRY_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 300
FAILURES_IN_A_ROW = 12
# No tokenizer packs ordinary text this densely, so fewer prompt tokens than this implies means a cut prompt.
MOST_CHARACTERS_A_TOKEN = 7

_OPTIONAL_FIELDS = {
    "response_format": ("response_format", "json_schema"),
    "temperature": ("temperature",),
    "seed": ("seed",),
    "logprobs": ("logprobs",),
    "frequency_penalty": ("frequency_penalty",),
    "max_tokens": ("max_completion_tokens", "'max_tokens' is not supported"),
}
# What the libraries raise for a status of 200 that holds no completion.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, openai.APIError)


class ChatModel:
    """A failed call comes back as a reply. Only what would fail every call raises ModelError."""

    def __init__(
        self, endpoint: Endpoint, chat: ChatOpenAI, settings: ModelOptions, slots: int, progress: Progress
    ) -> None:
        self.name, self.embedded = endpoint.model, endpoint.embedded
        self._max_tokens = settings.max_tokens or (160 if endpoint.embedded else 1024)
        self.identity = f"{endpoint.identity} {self._max_tokens}"
        if settings.frequency_penalty:
            self.identity += f" {settings.frequency_penalty}"
        self._endpoint, self._chat, self._settings, self._progress = endpoint, chat, settings, progress
        self._throttle = Throttle(slots)
        # Ollama knows only max_tokens, and OpenAI's newer models only max_completion_tokens.
        self._refused = {"max_tokens"} if endpoint.is_openai else set()
        self._failures = 0

    async def complete(self, request: Request) -> Reply:
        attempt, waited = 0, 0.0
        while True:
            try:
                async with self._throttle.slot():
                    parameters = self._parameters(request)
                    reply = await self._send(request, parameters)
            except openai.APIStatusError as error:
                problem = f"status {error.status_code}: {self._describe(error.body or error.message)}"
                self._stop_if_hopeless(error, problem)
                if error.status_code == 429:
                    waited += self._wait_for_limit(error, waited)
                    continue
                if error.status_code < 500 and error.status_code not in (408, 409):
                    if self._drop_refused_field(str(error.body), parameters):
                        continue
                    return self._failed(problem, parameters)
            except (openai.APITimeoutError, TimeoutError):
                problem = f"no reply within {self._settings.timeout:g} s (see --timeout)"
            except (openai.APIConnectionError, httpx2.RequestError) as error:
                problem = self._describe(error.__cause__ or error)
                if attempt >= self._settings.retries:
                    cure = (
                        "It may have run out of memory" if self._endpoint.embedded else "Start it, or check --base-url"
                    )
                    raise ModelError(
                        f"Can't reach the model server at {self._endpoint.url}: {problem}. {cure}."
                    ) from None
            except _MALFORMED as error:
                problem = f"the reply holds no completion: {self._describe(error)}"
            else:
                self._failures = 0
                self._throttle.succeeded()
                return reply
            if attempt >= self._settings.retries:
                return self._failed(problem, parameters)
            await asyncio.sleep(min(30, FIRST_RETRY_SECONDS * 2**attempt) * random.uniform(0.75, 1.25))
            attempt += 1

    def _parameters(self, request: Request) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        most = request.max_tokens or self._max_tokens
        fields: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed, limit: most}
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self._settings.frequency_penalty:
            fields["frequency_penalty"] = self._settings.frequency_penalty
        if request.probabilities and "logprobs" not in self._refused:
            fields |= {"logprobs": True, "top_logprobs": 10}
        if self._endpoint.embedded:
            fields["cache_prompt"] = not self._settings.exact
        return {name: value for name, value in fields.items() if name not in self._refused}

    async def _send(self, request: Request, parameters: dict[str, Any]) -> Reply:
        started = time.perf_counter()
        async with asyncio.timeout(self._settings.timeout):
            if show := request.on_text:
                answer = await stream(self._chat, request.messages, parameters, lambda t: show(self._without_key(t)))
            else:
                answer = await ask(self._chat, request.messages, parameters, self._settings.langsmith)
        reply = read_answer(self._without_key(answer.text), self._without_key(answer.reasoning), answer.finish_reason)
        prompt_tokens, output_tokens = _count(answer.prompt_tokens), _count(answer.output_tokens)
        characters = sum(len(message.content) for message in request.messages)
        cut = prompt_tokens is not None and prompt_tokens * MOST_CHARACTERS_A_TOKEN < characters
        return replace(
            reply,
            parameters=parameters,
            first_tokens=dict(answer.first_tokens),
            prompt_tokens=prompt_tokens,
            output_tokens=output_tokens,
            seconds=round(time.perf_counter() - started, 3),
            warning=f"the server read only {prompt_tokens} tokens of {characters} characters" if cut else "",
        )

    def _stop_if_hopeless(self, error: openai.APIStatusError, problem: str) -> None:
        said = f"{self._endpoint.url} answered with {problem}"
        body = str(error.body).lower()
        if error.status_code in (401, 403):
            raise ModelError(f"{said}. Check the key; name the variable that holds it with --api-key-env.") from None
        unknown_model = "model" in body and any(sign in body for sign in ("not found", "not exist", "invalid model"))
        if error.status_code in (404, 405) or error.status_code < 400 or unknown_model:
            raise ModelError(
                f"{said}. Check --model ({self.name}) and --base-url, which usually ends in /v1."
            ) from None
        if error.status_code == 402 or "insufficient_quota" in body:
            raise ModelError(f"{said}. Add credit to the account.") from None

    def _wait_for_limit(self, error: openai.APIStatusError, waited: float) -> float:
        seconds = max(_retry_after(error.response.headers.get("retry-after")) or waited, FIRST_RETRY_SECONDS)
        if waited + seconds > LONGEST_WAIT_SECONDS:
            raise ModelError(f"{self._endpoint.url} limits the rate, and needs a wait of {seconds:,.0f} s.") from None
        if self._throttle.back_off(seconds) and seconds >= 1:
            self._progress.waiting(seconds)
        return seconds

    def _drop_refused_field(self, complaint: str, sent: dict[str, Any]) -> bool:
        for name, signs in _OPTIONAL_FIELDS.items():
            if name in sent and any(sign in complaint.lower() for sign in signs):
                if name not in self._refused:
                    self._refused.add(name)
                    instead = "max_completion_tokens goes instead" if name == "max_tokens" else "no agent sends it now"
                    self._progress.note(f"{self.name} refuses {name}; {instead}.")
                return True
        return False

    def _failed(self, problem: str, parameters: dict[str, Any]) -> Reply:
        self._failures += 1
        if self._failures >= FAILURES_IN_A_ROW:
            raise ModelError(
                f"{FAILURES_IN_A_ROW} calls in a row to {self._endpoint.url} failed, the last with {problem}. "
                "Check the server's log."
            )
        return Reply("error", error=problem, parameters=parameters)

    def _describe(self, cause: object) -> str:
        if isinstance(cause, dict):
            cause = cause.get("message", cause)
        return one_line(self._without_key(str(cause) or type(cause).__name__), 300).rstrip(".")

    def _without_key(self, text: str) -> str:
        """A server may quote the key back. Very short ones are placeholders, and would match ordinary words."""
        return text.replace(self._endpoint.key, "[key]") if len(self._endpoint.key) >= 8 else text


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _retry_after(header: str | None) -> float | None:
    if not header:
        return None
    try:
        return float(header) if header[0].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return None
