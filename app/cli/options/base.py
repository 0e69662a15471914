"""The kinds of flag."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def value(name: str, metavar: str, text: str, multiple: bool = False) -> Callable[[Any], Any]:
    """A flag that is not given is None, even one that may be repeated."""
    return click.option(
        name,
        metavar=metavar,
        help=text,
        multiple=multiple,
        callback=lambda _, __, given: None if given == () else given,
    )


def listed(name: str, metavar: str, text: str) -> Callable[[Any], Any]:
    """A list, written with commas, by repeating the flag, or both."""
    return click.option(
        name,
        metavar=metavar,
        help=text,
        multiple=True,
        callback=lambda _, __, given: ",".join(given) if given else None,
    )


def switch(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, default=None, help=text)
