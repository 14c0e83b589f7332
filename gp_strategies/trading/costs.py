"""What an order costs, and how many shares it can have. Nothing else knows."""

from typing import NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.config import Trading

# Rounding must not cost a share that the cash pays for exactly.
A_HAIR_MORE = 1 + 1e-14


class Costs(NamedTuple):
    cash: float
    buying: float  # slippage and the fee on the worse price, as a share of the price
    selling: float
    fixed_fee: float
    borrow: float  # a bar
    whole_shares: bool

    @classmethod
    def of(cls, trading: Trading, bars_per_year: float) -> "Costs":
        buying, selling = (trading.slippage + trading.fee * (1 + side * trading.slippage) for side in (1, -1))
        borrow = trading.borrow / (trading.bars_per_year or bars_per_year)
        return cls(trading.cash, buying, selling, trading.fixed_fee, borrow, trading.shares == "whole")


@kernel()
def cost_a_share(price: float, direction: float, costs: Costs) -> float:
    """`direction` is above 0 to buy. An order also pays `costs.fixed_fee`."""
    return price * (costs.buying if direction > 0 else costs.selling)


@kernel()
def tradable_shares(shares: float, costs: Costs) -> float:
    return np.trunc(shares * A_HAIR_MORE) if costs.whole_shares else shares


@kernel()
def affordable_shares(cash: float, price: float, costs: Costs) -> float:
    """`tradable_shares(cash / price)`, with all that needn't wait for the cash done first."""
    return np.trunc(cash * (A_HAIR_MORE / price)) if costs.whole_shares else cash * (1 / price)
