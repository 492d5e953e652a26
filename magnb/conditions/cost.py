"""A budget in money."""

import math
from collections.abc import Mapping, Sequence

from magnb.conditions.base import Condition
from magnb.core.events import ModelCall
from magnb.core.messages import BaseMessage
from magnb.runs.prices import has_price_list, list_price


class CostTermination(Condition):
    """Stops after the turn in which model calls have come to `max_dollars`.

    A call that cannot be priced stops the run too, because the budget could not be kept. Recorded
    calls count as they did when they were made, so that a replay stops at the same turn.

    Args:
        max_dollars: The budget, in US dollars.
        prices: Dollars for a million tokens in and out, by model name, such as
            `{"my-model": (0.5, 1.5)}`. These take the place of the price list's.
    """

    def __init__(
        self, max_dollars: float, prices: Mapping[str, tuple[float, float]] | None = None
    ) -> None:
        super().__init__()
        if not _is_amount(max_dollars) or max_dollars == 0:
            raise ValueError(f"max_dollars must be a number above 0, not {max_dollars!r}.")
        self._limit, self._prices = max_dollars, dict(prices or {})
        for model, pair in self._prices.items():
            if not isinstance(pair, Sequence) or len(pair) != 2 or not all(map(_is_amount, pair)):
                raise ValueError(f"The price of {model} must be like (0.5, 1.5), not {pair!r}.")
        if not self._prices and not has_price_list():
            raise ImportError("CostTermination needs prices=, or: pip install genai-prices")
        self._problem: str | None = None
        self._callers: set[str] = set()
        self._starting = False

    def on_start(self) -> None:
        self._starting = True

    def on_model_call(self, call: ModelCall) -> None:
        if call.reply is None:
            return
        usage = call.reply.usage
        self._callers.add(call.source)
        if usage is not None and call.model in self._prices:
            a_million_in, a_million_out = self._prices[call.model]
            price = usage.prompt_tokens * a_million_in + usage.completion_tokens * a_million_out
            self.count("dollars", price / 1e6)
        elif (listed := list_price(call)) is not None:
            self.count("dollars", listed)
        elif call.origin == "scripted":
            return
        elif usage is None:
            self._problem = f"The server of {call.model} does not report token usage."
        else:
            self._problem = (
                f"The price of {call.model} is not known. Give CostTermination "
                f"prices={{{call.model!r}: (dollars a million tokens in, out)}}."
            )

    async def check(self, messages: Sequence[BaseMessage]) -> str | None:
        # What a run starts with was paid for earlier.
        said, self._starting = [] if self._starting else messages, False
        for message in said:
            if message.models_usage is not None and message.source not in self._callers:
                self._problem = f"{message.source} calls a model without one of magnb's clients."
        if self._problem:
            return f"The cost limit cannot be kept. {self._problem}"
        if (spent := self.count("dollars")) < self._limit:
            return None
        return f"Cost limit of ${self._limit:g} reached, total cost: ${spent:.4g}."

    async def reset(self) -> None:
        await super().reset()
        self._problem = None

    def __str__(self) -> str:
        return f"${self._limit:g} is spent"


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < math.inf
