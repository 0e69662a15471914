"""What a text is checked for."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from recflect.core.options.base import Commas, Options, Text
from recflect.core.policy import NO_POLICY, Policy, read_policy

PATTERNS = "patterns"


def _column(name: str) -> str:
    owner, _, column = name.partition(".")
    if owner not in ("item", "row", "user") or not column:
        raise ValueError("name a column as a template does, as in user.age, row.review or item.description")
    return name


class CheckOptions(Options):
    """`house_style` names the house rules that are on, or is "all" or "none". `rules` are the user's own.

    `judge_columns` go to a judge and a reflector, beside those that the author's prompt uses. A run keeps its
    `policy` by value.
    """

    reader: Text = PATTERNS
    house_style: Commas[str] = ("all",)
    rules: Commas[str] | None = None
    judge_columns: Commas[Annotated[str, AfterValidator(_column)]] | None = None
    policy: Annotated[Policy, BeforeValidator(read_policy)] = NO_POLICY
