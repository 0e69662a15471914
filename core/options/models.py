"""Which models are called, where, and at what pace and price."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from recflect.core.errors import InputError
from recflect.core.options.base import SETTINGS_FILE, Options, Repeated, Text
from recflect.core.options.servers import NO_KEY, as_list, with_keys_at_home
from recflect.core.prices import Prices, parse_prices
from recflect.core.text import without_owner

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
JUDGE = ("judge_model", "judge_base_url", "judge_api_key_env")
PACE = ("concurrency", "timeout", "retries", "budget")
# Fields that Recflect sets itself, or on which its reading of the reply rests.
_OWN_FIELDS = (
    *("model", "messages", "stream", "n", "response_format"),
    *("temperature", "seed", "frequency_penalty", "max_tokens", "max_completion_tokens"),
)
_SECRET = re.compile(r'"([\w-]*(?:api[_-]?key|secret|password|authorization|(?:access|auth|api)[_-]?token)\w*)":', re.I)


def _prices(values: tuple[str, ...]) -> tuple[str, ...]:
    parse_prices(values)
    return values


def _as_json(value: Any) -> Any:
    return json.dumps(dict(value), default=str) if isinstance(value, Mapping) else value


def _extra_fields(text: str) -> tuple[str, dict[str, Any]]:
    """The model that `[MODEL=]JSON` names, or "" for all, and the fields."""
    try:
        named = re.match(r"([^{=]+)=", text)
        fields = json.loads(text[named.end() if named else 0 :])
        json.dumps(fields, allow_nan=False)
        own = [name for name in _OWN_FIELDS if name in fields.keys()]  # noqa: SIM118  (only an object has keys)
    except (ValueError, AttributeError, RecursionError):
        raise ValueError("""write a JSON object in quotes, as in '{"reasoning_effort": "low"}'""") from None
    if own:
        raise ValueError(f"Recflect sets {own[0]} itself. See its flags in `recflect compare --help`")
    return (named[1].strip().removeprefix("openai:") if named else ""), fields


def _extra_bodies(values: tuple[str, ...]) -> tuple[str, ...]:
    for text in values:
        if secret := _SECRET.search(json.dumps(_extra_fields(text)[1])):
            raise InputError(f"--extra-body is stored with the run, and has {secret[1]}. Give a key by --api-key-env.")
    return values


class ModelOptions(Options):
    model: Repeated = (DEFAULT_MODEL,)
    base_url: Text | None = None
    api_key_env: Text | None = None
    # Where each model has a server of its own: its address and its key's variable. `base_url` is then the first's.
    servers: dict[str, tuple[Text | None, Text | None]] = Field(default_factory=dict)
    reflector_model: Text | None = None
    reflector_base_url: Text | None = None
    reflector_api_key_env: Text | None = None
    judge_model: Text | None = None
    judge_base_url: Text | None = None
    judge_api_key_env: Text | None = None
    frequency_penalty: float = Field(0.0, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    extra_body: Annotated[Repeated, BeforeValidator(_as_json), AfterValidator(_extra_bodies)] | None = None
    concurrency: int | None = Field(None, ge=1, le=1024)
    timeout: float = Field(180.0, gt=0)
    retries: int = Field(4, ge=0, le=20)
    cache: bool = True
    exact: bool = False
    langsmith: bool = False
    price: Annotated[Repeated, AfterValidator(_prices)] | None = None
    budget: float | None = Field(None, gt=0)
    # How the requests travel changes no result, so it is not stored with a run.
    batch_file: Text | None = Field(None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _with_a_server_each(cls, given: dict[str, Any]) -> dict[str, Any]:
        models, urls, keys = (as_list(given.get(name)) for name in ("model", "base_url", "api_key_env"))
        if not all(isinstance(each, str | None) for each in (*urls, *keys)):
            raise InputError("base-url and api-key-env are each a text, or a list with one for each model.")
        if len(set(urls)) > 1 or len(set(keys)) > 1:
            if not len(set(models)) == len(models) == len(urls):
                raise InputError("Give one --base-url for all the models, or one for each. Their names must differ.")
            if keys and len(keys) != len(urls):
                raise InputError(f"Give --api-key-env for each --base-url, and write {NO_KEY} where there is no key.")
            keys = [None if key == NO_KEY else key for key in keys] or [None] * len(urls)
            given = given | {"servers": dict(zip(map(str, models), zip(urls, keys, strict=True), strict=True))}
        return given | {name: each[0] for name, each in (("base_url", urls), ("api_key_env", keys)) if each}

    @classmethod
    def from_file(cls, in_file: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        if "servers" in in_file:
            raise InputError(f"{SETTINGS_FILE} has no setting servers. Give base-url a list, with one for each model.")
        return with_keys_at_home(in_file, given)

    def server_of(self, model: str) -> tuple[str | None, str | None]:
        """The base URL of a model that writes, and the variable that holds its key."""
        return self.servers.get(model, (self.base_url, self.api_key_env))

    @property
    def prices(self) -> Prices:
        return parse_prices(self.price or ())

    def extra_fields(self, model: str) -> dict[str, Any]:
        """What `extra_body` adds to this model's requests. Fields given for it by name win over those for all."""
        given = sorted(map(_extra_fields, self.extra_body or ()), key=lambda each: each[0])
        return {name: value for target, fields in given if target in ("", model) for name, value in fields.items()}

    @property
    def model_names(self) -> str:
        return ", ".join(self.model) + (f", reflector {self.reflector_model}" if self.reflector_model else "")

    @property
    def models_called(self) -> list[str]:
        """For lists: each without its owner, and none if only the user's own agents run."""
        return [without_owner(model) for model in self.model if self.needs_model]

    @property
    def needs_model(self) -> bool:
        """Whether `model` is called. A judge may be, even when it is not."""
        return True
