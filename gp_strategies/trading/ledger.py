"""What an account did over a window: its closes, its fills, and the trades that those make."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from gp_strategies.config import Trading
from gp_strategies.market.market import Market
from gp_strategies.trading.exits import REASONS, RUIN
from gp_strategies.trading.orders import Orders
from gp_strategies.trading.ratios import Ratios, returns_of

TRADE_COLUMNS = (
    *("entry_time", "entry_price", "exit_time", "exit_price", "shares", "pnl"),
    *("symbol", "side", "fees", "return_pct", "reason"),
)
TEXT = pd.StringDtype("pyarrow", np.nan)
CLOSE = np.dtype([("equity", "f8"), ("long", "f8"), ("short", "f8")])
FILL = np.dtype(
    [
        ("slot", "i8"),
        ("symbol", "i4"),
        ("reason", "i4"),
        ("trade", "i8"),
        ("shares", "f8"),  # bought, or sold if negative
        ("held", "f8"),  # afterwards
        ("price", "f8"),  # before slippage
        ("cost", "f8"),  # slippage and fees
        ("interest", "f8"),  # since the symbol's fill before
        ("weight", "f8"),  # that was ordered
    ]
)
TOTALS = np.dtype([("cash", "f8"), ("fills", "i8"), ("trades", "i8"), ("skipped", "i8"), ("ruined_at", "i8")])


@dataclass(frozen=True, eq=False)
class Ledger:
    market: Market
    orders: Orders
    trading: Trading
    closes: np.ndarray
    fills: np.ndarray
    interest: np.ndarray  # by symbol, since its last fill
    totals: np.void  # `skipped` counts entries that the cash could not pay for; `ruined_at` is a slot, or 0

    @property
    def equity(self) -> np.ndarray:
        return self.closes["equity"]

    @cached_property
    def times(self) -> pd.DatetimeIndex:
        return self.market.times[self.orders.first : self.orders.last + 1]

    @property
    def bars_per_year(self) -> float:
        return self.trading.bars_per_year or self.market.bars_per_year

    @cached_property
    def returns(self) -> np.ndarray:
        return returns_of(self.equity)

    @cached_property
    def ratios(self) -> Ratios:
        lacking = self.market.bars_lacking(self.orders.first, self.orders.last)
        return Ratios.of(self.returns, self.bars_per_year, self.trading.risk_free, lacking=lacking)

    @property
    def sharpe(self) -> float:
        return float(self.ratios.sharpe()[0])

    @property
    def positions(self) -> np.ndarray:
        """At each close, the number of longs less the number of shorts."""
        fills = self.fills
        changes = np.sign(fills["held"]) - np.sign(fills["held"] - fills["shares"])
        return np.bincount(fills["slot"] - self.orders.first, changes, len(self.closes)).cumsum()

    @property
    def holdings(self) -> np.ndarray:
        """Each symbol's shares at the last close."""
        latest, shares = self._latest, np.zeros(len(self.market.prices))
        shares[latest["symbol"]] = latest["held"]
        return shares

    @property
    def costs(self) -> float:
        """All that was paid in fees, slippage and interest."""
        return self.fills["cost"].sum() + self.fills["interest"].sum() + self._still_owed.sum()

    @cached_property
    def fees(self) -> np.ndarray:
        """Of each trade, with its interest. Slippage is in its prices."""
        fills = self.fills
        slippage = np.abs(fills["shares"]) * fills["price"] * self._slippage
        paid = np.maximum(fills["cost"] - slippage, 0) + fills["interest"]
        return np.bincount(fills["trade"], paid) + self._still_owed

    @cached_property
    def profits(self) -> np.ndarray:
        """Of each trade. One that is still open is valued at the last close."""
        fills, latest = self.fills, self._latest
        value = latest["held"] * self.market.quotes.closes[self.orders.last, latest["symbol"]]
        profits = value - np.bincount(fills["trade"], fills["shares"] * self._prices) - self.fees
        if self.totals["ruined_at"]:
            profits[fills["trade"][-1]] -= self.totals["cash"]  # The account loses no more than it has.
        return profits

    @cached_property
    def trade_returns(self) -> np.ndarray:
        """Each trade's profit over the most that it had at stake at any fill."""
        stakes = np.zeros(len(self.profits))
        np.maximum.at(stakes, self.fills["trade"], np.abs(self.fills["held"]) * self._prices)
        return self.profits / stakes

    def trades(self) -> pd.DataFrame:
        first, last = self._ends
        entries, exits = self.fills[first], self.fills[last]
        times, ended = self.market.moments, exits["held"] == 0
        moments = {
            "entry_time": times[entries["slot"]],
            "exit_time": np.where(ended, times[exits["slot"]], np.datetime64("NaT", "us")),
        }
        numbers = {
            "entry_price": self._prices[first],
            "exit_price": np.where(ended, self._prices[last], np.nan),
            "shares": np.abs(entries["shares"]),
            "pnl": self.profits,
            "fees": self.fees,
            "return_pct": 100 * self.trade_returns,
        }
        texts = {
            "symbol": _texts([prices.symbol for prices in self.market.prices], entries["symbol"]),
            "side": _texts(["long", "short"], (entries["shares"] < 0).astype(int)),
            "reason": _texts([*REASONS, "open"], np.where(ended, exits["reason"], len(REASONS))),
        }
        # pandas' constructor takes longer to inspect these columns than a year's account takes to run.
        blocks = [(np.array([*alike.values()]), _places(*alike)) for alike in (moments, numbers)]
        blocks += [(column, _places(name)) for name, column in texts.items()]
        return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(first)), header(*TRADE_COLUMNS).view())

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Where in `fills` each trade's first and last are."""
        fills, last = self.fills, np.zeros(self.totals["trades"], int)
        np.maximum.at(last, fills["trade"], np.arange(len(fills)))
        return (fills["shares"] == fills["held"]).nonzero()[0], last

    @cached_property
    def _latest(self) -> np.ndarray:
        """Each trade's last fill."""
        return self.fills[self._ends[1]]

    @cached_property
    def _still_owed(self) -> np.ndarray:
        """Each open trade's interest since its last fill."""
        return np.where(self._latest["held"], self.interest[self._latest["symbol"]], 0)

    @cached_property
    def _slippage(self) -> np.ndarray:
        return np.where(self.fills["reason"] == RUIN, 0, self.trading.slippage)

    @cached_property
    def _prices(self) -> np.ndarray:
        """Of each fill, after slippage."""
        return self.fills["price"] * (1 + np.sign(self.fills["shares"]) * self._slippage)


@cache
def header(*names: str) -> pd.Index:
    return pd.Index(names)


def _places(*names: str) -> np.ndarray:
    return np.array([TRADE_COLUMNS.index(name) for name in names])


def _texts(words: list[str], choices: np.ndarray) -> pd.api.extensions.ExtensionArray:
    chosen = np.array(words, object)[choices]
    return pd.arrays.ArrowStringArray(pa.array(chosen, pa.large_string()), dtype=TEXT)
