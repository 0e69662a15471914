"""The settings of a run: the same names in flags, `recflect.toml` and the Python API."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from recflect.core.errors import InputError
from recflect.core.prices import Prices, parse_prices
from recflect.core.text import require_known

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SETTINGS_FILE = Path("recflect.toml")
PAPER_PERTURBATIONS = ("noise", "shuffle", "dilution", "drift", "missing")
PAPER_WEIGHTS = (0.40, 0.25, 0.20, 0.15)
KNOWLEDGE_WINDOW = 10
TASK_DEFAULTS: dict[str, dict[str, object]] = {
    # Free prose at temperature 0 sends a small model round in circles, unless repeating is made costly.
    "review": {"window": 5, "frequency_penalty": 0.5},
    "user-knowledge": {"window": KNOWLEDGE_WINDOW},
    "item-knowledge": {"window": KNOWLEDGE_WINDOW},
}

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
TaskName = Literal["explanation", "review", "user-knowledge", "item-knowledge"]


def is_own_agent(name: str) -> bool:
    """The user's own agents are named as module:name."""
    return ":" in name


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


def _listed(value: Any) -> Any:
    return [str(value)] if isinstance(value, str | Path) else value


def _distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    if not values:
        raise ValueError("name at least one")
    return tuple(dict.fromkeys(values))


def _weights(values: tuple[float, ...]) -> tuple[float, ...]:
    if len(values) != 4 or min(values) < 0 or abs(sum(values) - 1) > 1e-6:
        raise ValueError("give four weights (semantic, keyword, structure, length), none negative, that add up to 1")
    return values


def _prices(values: tuple[str, ...]) -> tuple[str, ...]:
    parse_prices(values)
    return values


Text = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value), Field(min_length=1)
]
Commas = Annotated[tuple[T, ...], BeforeValidator(_split), AfterValidator(_distinct)]
Repeated = Annotated[tuple[Text, ...], BeforeValidator(_listed), AfterValidator(_distinct)]


class Settings(BaseModel):
    """None stands for a default that depends on other settings; the properties below resolve it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    task: TaskName = "explanation"
    data: Text = "synthetic"
    items: Text | None = None
    recommendations: Text | None = None
    columns: Commas[str] | None = None
    scale: Text | None = None
    dates: Literal["dmy", "mdy"] | None = None
    encoding: Text | None = None
    users: int | None = Field(None, ge=1)
    pool: Literal["all", "tune", "test"] = "all"
    window: int = Field(20, ge=1, le=500)
    ratings: bool = True
    knowledge: bool = False
    seed: int = Field(0, ge=0)
    full: bool = False
    rotate: bool = False
    perturbations: Commas[str] | None = None
    severities: Commas[Annotated[int, Field(ge=1, le=5)]] | None = None

    agents: Commas[str] = ("single-pass", "reflective")
    rounds: int = Field(1, ge=0, le=10)
    drafts: int = Field(3, ge=2, le=9)
    prompts: Repeated | None = None

    model: Repeated = (DEFAULT_MODEL,)
    base_url: Text | None = None
    api_key_env: Text | None = None
    reflector_model: Text | None = None
    reflector_base_url: Text | None = None
    reflector_api_key_env: Text | None = None
    temperature: float = Field(0.0, ge=0, le=2)
    frequency_penalty: float = Field(0.0, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    concurrency: int | None = Field(None, ge=1, le=1024)
    timeout: float = Field(180.0, gt=0)
    retries: int = Field(4, ge=0, le=20)
    cache: bool = True
    exact: bool = False
    langsmith: bool = False
    price: Annotated[Repeated, AfterValidator(_prices)] | None = None
    budget: float | None = Field(None, gt=0)

    scorer: Literal["paper", "reference"] = "paper"
    weights: Annotated[tuple[float, ...], BeforeValidator(_split), AfterValidator(_weights)] = PAPER_WEIGHTS
    embeddings: bool = False

    def with_defaults(self, **defaults: object) -> "Settings":
        """A job's own defaults, for the settings that the user left alone."""
        return self.model_copy(update={name: v for name, v in defaults.items() if name not in self.model_fields_set})

    def for_task(self, task: TaskName) -> "Settings":
        return self.with_defaults(**TASK_DEFAULTS.get(task, {})).model_copy(update={"task": task})

    @property
    def prices(self) -> Prices:
        return parse_prices(self.price or ())

    @property
    def model_names(self) -> str:
        return ", ".join(self.model) + (f", reflector {self.reflector_model}" if self.reflector_model else "")

    @property
    def models_called(self) -> list[str]:
        """For lists: each without its owner, and none if only the user's own agents run."""
        return [model.rstrip("/").rpartition("/")[2] for model in self.model if self.needs_model]

    @property
    def quick(self) -> bool:
        return not (self.full or self.users or self.perturbations or self.severities)

    @property
    def rotating(self) -> bool:
        return self.quick or self.rotate

    @property
    def needs_model(self) -> bool:
        return not all(map(is_own_agent, self.agents))

    @property
    def user_count(self) -> int:
        return self.users or (20 if self.full else 8)

    @property
    def perturbation_names(self) -> tuple[str, ...]:
        return self.perturbations or PAPER_PERTURBATIONS

    @property
    def severity_levels(self) -> tuple[int, ...]:
        return tuple(sorted(self.severities or ((1, 2, 3, 4, 5) if self.full else (3,))))


def make_settings(given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Settings:
    """Lay the values given (None means not given) over `defaults`, and name any that is wrong."""
    values = {**(defaults or {}), **{name: value for name, value in given.items() if value is not None}}
    for name in values:
        require_known("setting", name, Settings.model_fields)
    settings = validated(Settings, values, given)
    return settings.for_task(settings.task) if settings.task in TASK_DEFAULTS else settings


def validated(kind: type[M], values: Mapping[str, Any], given: Mapping[str, Any]) -> M:
    """A value that is not among those `given` came from the settings file."""
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        where = f"--{name.replace('_', '-')}" if given.get(name) is not None else f"{name} in {SETTINGS_FILE}"
        cure = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise InputError(f"Bad value {problem['input']!r} for {where}: {cure}.") from None


def read_settings_file(path: Path = SETTINGS_FILE) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Can't read {path}: {error}. Mend the file or remove it.") from None
    values = {name.replace("-", "_"): value for name, value in values.items()}
    for name in values:
        require_known(f"setting in {path}:", name, [*Settings.model_fields, "db"])
    return values
