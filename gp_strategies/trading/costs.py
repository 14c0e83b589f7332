"""What an order costs, and how many shares it can have. Nothing else knows."""

from typing import NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.config import Trading

# Rounding must not cost a share that the cash pays for exactly.
A_HAIR_MORE = 1 + 1e-14


class Costs(NamedTuple):
    cash: float
    fee: float
    fixed_fee: float
    whole_shares: bool

    @classmethod
    def of(cls, trading: Trading) -> "Costs":
        return cls(trading.cash, trading.fee, trading.fixed_fee, trading.shares == "whole")


@kernel()
def cost_a_share(price: float, costs: Costs) -> float:
    """An order also pays `costs.fixed_fee`."""
    return price * costs.fee


@kernel()
def tradable_shares(shares: float, costs: Costs) -> float:
    return np.trunc(shares * A_HAIR_MORE) if costs.whole_shares else shares


@kernel()
def affordable_shares(cash: float, price: float, costs: Costs) -> float:
    """`tradable_shares(cash / price)`, with all that needn't wait for the cash done first."""
    return np.trunc(cash * (A_HAIR_MORE / price)) if costs.whole_shares else cash * (1 / price)
