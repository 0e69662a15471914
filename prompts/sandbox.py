"""Jinja with limits on a template's time, memory and output. Jinja's own sandbox has none."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar

from jinja2 import StrictUndefined, Template, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

MOST_CHARACTERS = 1_000_000  # of a prompt, and of any value on the way to it
MOST_STEPS = 200_000  # turns of loops, calls and filters
MOST_SECONDS = 1  # of processor time, so that a busy machine changes nothing
_MOST_CHARACTERS_IN_ALL = 100 * MOST_CHARACTERS
_MOST_BITS = 10_000
_UNTIMED_SECONDS = 0.02  # the processor's clock is slow to read, and most prompts are done before it is needed

# These make a value about as long as a number that they are given.
_PADDING = {"center", "ljust", "rjust", "zfill", "batch", "slice", "to_bytes", "round"}
# These may put their argument, or that many spaces, between all the parts of a value.
_INSERTING = {"join", "replace", "indent", "expandtabs", "wordwrap", "tojson", "translate"}
_WIDTH = re.compile(r"[%:][^\d%{}\s]{0,2}[\d.]{7}")

T = TypeVar("T")


class LimitError(Exception):
    """A template has passed a limit."""


class Allowance:
    """What is left to the rendering of one prompt."""

    def __init__(self) -> None:
        self._steps, self._characters = MOST_STEPS, _MOST_CHARACTERS_IN_ALL
        self._timed_from = time.monotonic() + _UNTIMED_SECONDS

    def step(self, characters: int = 0) -> None:
        self._steps -= 1
        self._characters -= characters
        if characters > MOST_CHARACTERS or self._characters < 0:
            raise LimitError(f"it makes more than the limit of {MOST_CHARACTERS:,} characters")
        if self._steps < 0 or (time.monotonic() > self._timed_from and time.thread_time() > self._deadline):
            raise LimitError(f"it runs past the limit of {MOST_STEPS:,} steps or {MOST_SECONDS} second")

    @cached_property
    def _deadline(self) -> float:
        return time.thread_time() + MOST_SECONDS


_allowance: ContextVar[Allowance] = ContextVar("allowance")


def _step(characters: int = 0) -> None:
    _allowance.get().step(characters)


def _size(value: object) -> int:
    """About how many characters the value would print as. Counting stops past the limit."""
    size, waiting = 0, [value]
    while waiting and size <= MOST_CHARACTERS:
        each = waiting.pop()
        if isinstance(each, str | bytes):
            size += len(each)
        elif isinstance(each, list | tuple | dict):
            size += 2 * len(each)
            waiting.extend(each.items() if isinstance(each, dict) else each)
    return size


def _measured(value: Any) -> Any:
    _allowance.get().step(len(value) if isinstance(value, str) else _size(value))
    return value


def _turns(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        _step()
        yield value


def _foresee(name: str, subject: object, arguments: Iterable[object]) -> None:
    """Refuse, before it is made, a result that a filter or a method would make huge."""
    if name in _PADDING:
        _step(max((each for each in arguments if isinstance(each, int) and each > 0), default=0))
    elif name in _INSERTING:
        widths = [each if isinstance(each, int) else _size(each) for each in arguments]
        if _size(subject) * max(widths, default=0) > _MOST_CHARACTERS_IN_ALL:
            _step(_MOST_CHARACTERS_IN_ALL)
    elif name == "format" and isinstance(subject, str) and _WIDTH.search(subject):
        _step(_MOST_CHARACTERS_IN_ALL)


def _limited(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    first = int(hasattr(function, "jinja_pass_arg"))  # Jinja's context then comes before the subject

    @wraps(function)
    def limited(*arguments: Any, **keywords: Any) -> Any:
        _foresee(name, arguments[first], (*arguments[first + 1 :], *keywords.values()))
        return _measured(function(*arguments, **keywords))

    return limited


@pass_context
def _printed(context: Context, value: Any) -> Any:
    """Print a list of records, such as the history, one to a line."""
    if isinstance(value, list | tuple) and value and is_dataclass(value[0]):
        value = "\n".join(map(str, _turns(value)))
    return _measured(value)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "*", "**", "%"))

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printed)
        self.filters = {name: _limited(name, function) for name, function in self.filters.items()}
        self.filters |= {"_turns": pass_context(lambda context, values: _turns(values)), "_measured": _measured}
        self.globals["lipsum"] = self.undefined("lipsum is not available")

    def concat(self, pieces: Iterable[str]) -> str:
        """Join a template's, a macro's or a block's output."""
        kept, size = [], 0
        for piece in pieces:
            kept.append(piece)
            if (size := size + len(piece)) > MOST_CHARACTERS:
                break
        _step(size)
        return "".join(kept)

    def call(self, context: Context, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        method = getattr(function, "__wrapped__", function)
        _foresee(getattr(method, "__name__", ""), getattr(method, "__self__", None), (*arguments, *keywords.values()))
        return _measured(super().call(context, function, *arguments, **keywords))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > _MOST_BITS:
                raise LimitError(f"it makes a number of more than {_MOST_BITS:,} bits")
        elif operator == "*":
            _step(max([0, *(n * _size(each) for n, each in ((left, right), (right, left)) if isinstance(n, int))]))
        elif operator == "%":
            _foresee("format", left, ())
        return _measured(super().call_binop(context, operator, left, right))


_SANDBOX = _Sandbox()


# A pack is built anew from the store for each run and fork, and most of its messages are the built-in ones.
@lru_cache(maxsize=1024)
def compile_template(source: str) -> Template:
    """Compile it so that every loop counts its turns, and every `~` measures what it joins."""
    tree = _SANDBOX.parse(source)

    def through(name: str, value: nodes.Node) -> nodes.Expr:
        return nodes.Filter(value, name, [], [], None, None, lineno=value.lineno, environment=_SANDBOX)

    for loop in list(tree.find_all(nodes.For)):
        loop.iter = through("_turns", loop.iter)
    for joining in list(tree.find_all(nodes.Concat)):
        joining.nodes = [through("_measured", each) for each in joining.nodes]
    # Jinja works out constant expressions as it compiles.
    template = _within(Allowance(), lambda: _SANDBOX.from_string(tree))
    template.globals = dict(template.globals)  # every rendering copies them, and a ChainMap is slow to copy
    return template


def render_template(template: Template, variables: Mapping[str, object], allowance: Allowance) -> str:
    return _within(allowance, lambda: template.render(variables))


def _within(allowance: Allowance, work: Callable[[], T]) -> T:
    token = _allowance.set(allowance)
    try:
        return work()
    finally:
        _allowance.reset(token)
