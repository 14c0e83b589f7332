"""Trading a rule's decisions: one stock's account, and an equal-weight portfolio of accounts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gp_strategies.config import Trading
from gp_strategies.market.frequency import missing_bars
from gp_strategies.market.halts import halted
from gp_strategies.market.panel import Panel
from gp_strategies.market.prices import Prices
from gp_strategies.rules.bits import Bits, pack
from gp_strategies.rules.opcodes import to_arrays
from gp_strategies.trading import kernel
from gp_strategies.trading.metrics import Metrics, Ratios, finite, returns_of, stability


def decisions_of(code: str, bits: Bits) -> np.ndarray:
    """A rule's enter and leave bits, as two rows."""
    return kernel.decide(to_arrays([code])[0], bits.rows)


def holding(prices: Prices) -> np.ndarray:
    """The decisions of buy-and-hold."""
    return np.stack([pack(np.full(len(prices), enter)) for enter in (True, False)])


def kernel_account(trading: Trading) -> kernel.Account:
    return kernel.Account(trading.cash, trading.fee, trading.fixed_fee, trading.shares == "whole")


def kernel_window(prices: Prices, first: int, last: int, ready: int = 0) -> tuple[kernel.Window, slice]:
    """A window and the words of the bit table that it covers. Bars count from the first of those words."""
    base = first - first % 64
    live = np.zeros(last + 1 - base, bool)
    live[max(first, ready) - base : last - base] = True
    opens, closes = (prices.bars[name].to_numpy()[base : last + 1].copy() for name in ("Open", "Close"))
    # Inverted after packing, so that nothing fills in the padding after the last bar either.
    waiting = ~pack(np.append(~halted(prices.bars)[base + 1 : last + 1], False))
    window = kernel.Window(first - base, pack(live), waiting, opens, closes)
    return window, slice(base // 64, last // 64 + 1)


class Account:
    """One stock traded from bar `first` to bar `last`. Decisions before bar `ready` are ignored."""

    def __init__(
        self, prices: Prices, decisions: np.ndarray, first: int, last: int, trading: Trading, ready: int = 0
    ) -> None:
        window, words = kernel_window(prices, first, last, ready)
        changes, self._ledger, equity, self.skipped = kernel.replay(
            np.ascontiguousarray(decisions[:, words]), window, kernel_account(trading)
        )
        self.prices = prices.between(first, last)
        self.equity: np.ndarray = equity[window.first :]
        self._changes = changes.astype(int) - window.first

    @cached_property
    def long(self) -> np.ndarray:
        """Whether the account holds shares at each close."""
        changed = np.zeros(len(self.equity) + 1, bool)
        changed[self._changes] = True
        return np.logical_xor.accumulate(changed[:-1])

    @property
    def profits(self) -> np.ndarray:
        return self._ledger[:, kernel.CASH_AFTER] - self._ledger[:, kernel.CASH_BEFORE]

    def trades(self) -> pd.DataFrame:
        """A trade that is still open is valued at the last close, and has no exit."""
        entries, exits = self._changes[::2], self._changes[1::2]
        times, opens = self.prices.times.to_numpy(), self.prices.bars["Open"].to_numpy()
        return pd.DataFrame(
            {
                "entry_time": times[entries],
                "entry_price": opens[entries],
                "exit_time": np.append(times, np.array(["NaT"], times.dtype))[exits],
                "exit_price": np.append(opens, np.nan)[exits],
                "shares": self._ledger[:, kernel.SHARES],
                "pnl": self.profits,
            },
            copy=False,
        )


@dataclass(frozen=True, eq=False)
class Portfolio:
    """Accounts from slot `first` to slot `last`. A bar's return is the mean over the stocks then listed."""

    panel: Panel
    accounts: dict[int, Account]  # by the stock's position in the panel
    first: int
    last: int
    trading: Trading

    @classmethod
    def trade(
        cls,
        panel: Panel,
        decisions: Sequence[np.ndarray],
        first: int,
        last: int,
        trading: Trading,
        joins: Sequence[int],
    ) -> "Portfolio":
        """Each stock takes part from its bar in `joins`."""
        accounts = {
            stock: Account(panel.stocks[stock], decisions[stock], *bars, trading)
            for stock, bars in members(panel, first, last, joins).items()
        }
        return cls(panel, accounts, first, last, trading)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.panel.times[self.first : self.last + 1]

    @property
    def bars_per_year(self) -> float:
        return self.trading.bars_per_year or self.panel.bars_per_year

    @cached_property
    def returns(self) -> np.ndarray:
        return self._mean([returns_of(account.equity) for account in self.accounts.values()])

    @cached_property
    def equity(self) -> np.ndarray:
        if len(self.panel.stocks) == 1:
            return self.accounts[0].equity
        return self.trading.cash * np.cumprod(np.append(1, 1 + self.returns))

    @cached_property
    def exposure(self) -> np.ndarray:
        """The share of the portfolio that is long at each close."""
        return np.append(0, self._mean([account.long[1:] for account in self.accounts.values()], carry=True))

    @cached_property
    def ratios(self) -> Ratios:
        missing = bars_lacking(self.panel, self.first, self.last)
        return Ratios.of(self.returns, self.bars_per_year, self.trading.risk_free, missing=missing)

    @property
    def sharpe(self) -> float:
        return float(self.ratios.sharpe()[0])

    def metrics(self) -> Metrics:
        profits = np.concatenate([[], *(account.profits for account in self.accounts.values())])
        return Metrics(
            start=self.panel.stamp(self.first),
            end=self.panel.stamp(self.last),
            final_equity=self.equity[-1],
            return_pct=100 * (self.equity[-1] / self.trading.cash - 1),
            annual_return_pct=finite(100 * float(self.ratios.annual_return()[0])),
            sharpe=self.sharpe,
            sortino=finite(self.ratios.sortino()[0]),
            calmar=finite(self.ratios.calmar()[0]),
            max_drawdown_pct=100 * self.ratios.drawdown()[0],
            trades=len(profits),
            win_rate_pct=100 * np.mean(profits > 0) if len(profits) else None,
            exposure_pct=100 * self.exposure.sum() / max(len(self.returns), 1),
            stability=stability(self.equity, self.times),
            skipped_entries=sum(account.skipped for account in self.accounts.values()),
            bars_per_year=self.bars_per_year,
        )

    def part(self, stock: int) -> "Portfolio":
        """One stock's account on its own."""
        account = self.accounts[stock]
        whole = Panel((self.panel.stocks[stock],))
        first, last = whole.times.get_indexer(account.prices.times[[0, -1]])
        return Portfolio(whole, {0: account}, first, last, self.trading)

    def _mean(self, series: Sequence[np.ndarray], carry: bool = False) -> np.ndarray:
        """Over the stocks listed in each slot. On its holiday one counts 0, or with `carry` as before."""
        if len(self.panel.stocks) == 1:
            return series[0].astype(float)
        total, listed = np.zeros((2, self.last - self.first))
        for (stock, account), values in zip(self.accounts.items(), series):
            slots = self.times.get_indexer(account.prices.times)
            span = listed_span(self.panel, stock, slots[0], self.first)
            spread = np.zeros(len(total))
            spread[slots[1:] - 1] = np.diff(values.astype(float), prepend=0) if carry else values
            total[span] += (spread.cumsum() if carry else spread)[span]
            listed[span] += 1
        return total / listed.clip(1)


def bars_lacking(panel: Panel, first: int, last: int) -> int:
    return int(missing_bars(panel.times)[first + 1 : last + 1].sum())


def members(panel: Panel, first: int, last: int, joins: Sequence[int]) -> dict[int, tuple[int, int]]:
    """The first and last bar of each stock that can trade between two slots."""
    spans = {stock: panel.bars(stock, first, last) for stock in range(len(panel.stocks))}
    return {
        stock: (max(start, joins[stock]), stop)
        for stock, (start, stop) in spans.items()
        if max(start, joins[stock]) < stop
    }


def listed_span(panel: Panel, stock: int, joined: int, first: int) -> slice:
    """Which returns of a window from slot `first` a stock shares in, if it joined `joined` slots later."""
    return slice(joined, panel.slots[stock][-1] - first)
