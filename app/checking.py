"""`recflect.check`: one text against one history, with no model, file or store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recflect.checks.checker import Checker
from recflect.core.audit import Audit
from recflect.core.errors import InputError
from recflect.core.options.checking import PATTERNS, CheckOptions
from recflect.core.records import Item, Row
from recflect.core.registry import lent
from recflect.core.text import whole_characters
from recflect.data.plain import catalogue_of, columns_from, inputs_from
from recflect.data.private import public_inputs

RowLike = Mapping[str, Any] | str | Row
ItemLike = Mapping[str, Any] | str | Item


def check(
    text: str,
    history: Iterable[RowLike],
    item: ItemLike,
    scale: Sequence[float] = (1, 5),
    *,
    house_style: str | Sequence[str] = "none",
    rules: Sequence[str | Callable[..., Any]] = (),
    catalogue: Iterable[str] = (),
    policy: str | Path | Mapping[str, Any] | None = None,
    user: Mapping[str, Any] | None = None,
    reader: str = PATTERNS,
) -> Audit:
    """Audit an explanation of `item` against the user's `history`, oldest row first.

    A row is a dict with `title` and, where known, `categories`, `rating`, `time` and `review`. `scale` is the lowest
    and highest rating. `catalogue` holds other titles that exist, so that they are recognised without quotation marks.
    A `policy` may take its language from `user`, and can have no criteria.
    """
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"The text to check is {text!r}. Give the explanation as a string that is not empty.")
    inputs = inputs_from(history, item, scale)
    with lent(rules) as references:
        given = {"house_style": house_style or "none", "rules": references or None, "policy": policy, "reader": reader}
        options = CheckOptions.of(given)
        checker = Checker(catalogue_of(catalogue), options)
    if options.policy.criteria:
        raise InputError(
            "The policy has criteria, which only a judge can grade. Use recflect.audit, with a judge_model."
        )
    inputs = replace(
        public_inputs(inputs, options.policy), profile=columns_from(user if isinstance(user, Mapping) else {})
    )
    return checker.check(whole_characters(text), inputs)
