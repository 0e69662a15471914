"""The readers by name: the patterns, and any that is plugged in."""

from collections.abc import Callable
from functools import lru_cache

from recflect.checks.patterns.reader import Patterns
from recflect.checks.reader import Reader
from recflect.core.errors import InputError, RecflectError
from recflect.core.failures import describe_failure
from recflect.core.options.checking import PATTERNS
from recflect.core.printing import users_code
from recflect.core.registry import Registry, installed

READERS: Registry[Callable[[], Reader]] = Registry("reader", lambda name, given: given)
READERS.register(PATTERNS)(Patterns)


@lru_cache(maxsize=4)
def reader_named(reference: str) -> Reader:
    if reference == "trained" and reference not in installed("reader"):
        raise InputError("The trained reader is not installed. In your copy of Recflect, run: pip install ./reader")
    make = READERS.resolve(reference)
    try:
        with users_code():
            reader = make() if callable(make) else None
    except RecflectError:
        raise
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise InputError(f"Can't make the reader {reference}: {describe_failure(error)}.") from None
    if reader is None or not (hasattr(reader, "read") and hasattr(reader, "name")):
        raise InputError(f"{reference} makes no reader. Name a class, or a function that returns one.")
    return reader
