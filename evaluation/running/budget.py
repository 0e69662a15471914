"""What a command may spend. Every answered call is charged here, whoever made it and whatever became of its trace."""

from collections.abc import Callable, Sequence

from recflect.core.calls import Call
from recflect.core.errors import BudgetError, InputError
from recflect.core.options.models import ModelOptions
from recflect.core.prices import ANSWER_TOKENS, CHARACTERS_A_TOKEN
from recflect.core.progress import Progress
from recflect.core.runs import charge


class Budget:
    """`record` is told each amount, to keep it where it will outlast this process."""

    def __init__(self, options: ModelOptions, progress: Progress, spent: float = 0.0) -> None:
        self.limit, self.spent, self._reserved = options.budget, spent, 0.0
        self.record: Callable[[float], object] = lambda amount: None
        self._prices, self._progress, self._warned = options.prices, progress, False
        writers = (*options.model, options.reflector_model) if options.needs_model else ()
        for model in filter(None, (*writers, options.judge_model)):
            self._require_price(model)

    def check(self) -> None:
        """Raise if nothing more may be started. What is under way is finished, as its calls are paid for already."""
        if self.limit is not None and self.spent >= self.limit:
            raise BudgetError(f"{self.spent:.4g} of the budget of {self.limit:g} is spent. Give a larger --budget.")

    def reserve(self, model: str, characters: int) -> bool:
        """Set aside the likely cost of a request that a batch will answer. False once there is no room for more."""
        if self.limit is not None and self._reserved and self.spent + self._reserved >= self.limit:
            return False
        self._reserved += self._prices.cost(model, characters // CHARACTERS_A_TOKEN, ANSWER_TOKENS) or 0
        return True

    def charge(self, call: Call) -> None:
        if self._prices.by_model:
            self.add(charge(call, self._prices))

    def add(self, amount: float) -> None:
        if amount:
            self.spent += amount
            self.record(amount)

    def charge_own_agent(self, calls: Sequence[Call]) -> None:
        """Charge the last of one case's calls. Which models an own agent calls is known only once it has."""
        if not calls:
            self._warn_of_unseen_calls()
            return
        self.charge(calls[-1])
        self._require_price(calls[-1].model)
        if self.limit is not None and sum(charge(call, self._prices) for call in calls) > self.limit:
            raise BudgetError(
                f"Your agent spent the budget of {self.limit:g} on one case, in {len(calls)} calls. "
                "See whether it loops, or give a larger --budget."
            )

    def _require_price(self, model: str) -> None:
        """A budget that can't count a model's calls would never stop them."""
        if self.limit is not None and self._prices.cost(model, 1, 1) is None:
            raise InputError(f"--budget needs the price of {model}, as in --price {model}=0.15,0.60")

    def _warn_of_unseen_calls(self) -> None:
        if self.limit is not None and not self._warned:
            self._warned = True
            self._progress.warn(
                "No call of your agent's was seen, so --budget does not limit it. Only calls through LangChain count; "
                "for a thread pool, use langchain_core.runnables.config.ContextThreadPoolExecutor."
            )
