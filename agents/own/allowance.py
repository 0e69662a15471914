"""Holding an own agent's model calls to the budget. Which models it calls is known only once it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recflect.core.calls import Call
from recflect.core.errors import BudgetError, InputError
from recflect.core.options.models import ModelOptions
from recflect.core.runs import Cost
from recflect.core.trace import Step, Trace


@dataclass(frozen=True)
class Allowance:
    """`on_answer` gets every call that must be paid for, as it is answered."""

    options: ModelOptions
    on_answer: Callable[[Call], None] = lambda call: None

    def charge(self, calls: Sequence[Call]) -> None:
        """Count the last of one case's calls. Raise if it has no price, or if this case alone has spent the budget."""
        self.on_answer(call := calls[-1])
        budget, prices = self.options.budget, self.options.prices
        if budget is None:
            return
        if prices.cost(call.model, 1, 1) is None:
            raise InputError(
                f"--budget needs the price of {call.model}, which your agent calls: --price {call.model}=IN,OUT"
            )
        if Cost.of(Trace((Step("own", other_calls=tuple(calls)),), "single-call"), prices).spent > budget:
            raise BudgetError(
                f"Your agent spent the budget of {budget:g} on one case, in {len(calls)} calls. "
                "See whether it loops, or give a larger --budget."
            )
