"""Made-up prices and random rules for the tests."""

import json

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from gp_strategies.config import Trading
from gp_strategies.features.bits import pack
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.rules import nodes
from gp_strategies.rules.language import Node, node
from gp_strategies.rules.pool import read_pool
from gp_strategies.trading.account import trade
from gp_strategies.trading.orders import Stint, place_orders


def random_bars(count, seed=0, start="2001-01-01", freq="B"):
    rng = np.random.default_rng(seed)
    gaps, bodies = rng.normal(0, 0.004, count), rng.normal(0.0004, 0.012, count)
    close = 50 * np.exp(np.cumsum(gaps + bodies))
    opens = close / np.exp(bodies)
    high = np.maximum(opens, close) * (1 + rng.exponential(0.004, count))
    low = np.minimum(opens, close) * (1 - rng.exponential(0.004, count))
    volume = rng.lognormal(13, 0.4, count).round()
    columns = {"Open": opens, "High": high, "Low": low, "Close": close, "Volume": volume}
    return pd.DataFrame(columns, pd.date_range(start, periods=count, freq=freq, name="Date"))


def random_prices(count, seed=0, symbol="TEST", **calendar):
    return Prices(symbol, random_bars(count, seed, **calendar), 252)


def with_halts(prices, share, seed=0):
    """Runs of bars that repeat the last close, with no volume."""
    bars = prices.bars.copy()
    stopped = np.repeat(np.random.default_rng(seed).random(len(bars)) < share, 3)[: len(bars)]
    stopped[0] = False
    last_close = bars.Close.mask(stopped).ffill()
    for name in bars:
        bars[name] = bars[name].mask(stopped, 0.0 if name == "Volume" else last_close)
    return Prices(prices.symbol, bars, prices.bars_per_year)


def prices_from(opens, closes):
    opens, closes = np.array(opens, float), np.array(closes, float)
    columns = {
        "Open": opens,
        "High": np.maximum(opens, closes),
        "Low": np.minimum(opens, closes),
        "Close": closes,
    }
    return Prices(
        "TEST", pd.DataFrame(columns | {"Volume": 0.0}, pd.bdate_range("2020-01-06", periods=len(opens))), 252
    )


QUICK_POOL = (
    "RSI([3, 5]) > [40, 60]",
    "RSI(5) < 40",
    "ATR(3)",
    "Close > SMA([2, 4])",
    "ROC(1) < 0",
    "-50 < CCI(5)",
)


def rules(entries=QUICK_POOL):
    """A Hypothesis strategy for rules of both kinds, with every operator."""
    leaves = st.sampled_from([*read_pool(entries).predicates, Node(nodes.TRUE), Node(nodes.FALSE)])
    conditions = st.recursive(
        leaves,
        lambda inner: (
            st.builds(node, st.sampled_from([nodes.AND, nodes.OR, nodes.XOR]), st.tuples(inner, inner))
            | st.builds(node, st.just(nodes.NOT), st.tuples(inner))
        ),
        max_leaves=5,
    )
    actions = st.sampled_from([Node(nodes.LONG), Node(nodes.CLOSE_LONG), Node(nodes.HOLD)])
    below = st.recursive(
        actions,
        lambda inner: st.builds(node, st.just(nodes.IF), st.tuples(conditions, inner, inner)),
        max_leaves=4,
    )
    trees = st.builds(node, st.just(nodes.IF), st.tuples(conditions, below, below))
    return trees | st.builds(node, st.just(nodes.PAIR), st.tuples(conditions, conditions))


def ledger_of(prices, long, first=0):
    """The account of one symbol, told at each close whether to be long."""
    long, market = np.asarray(long, bool), Market((prices,))
    stint = Stint(pack(np.array([[long], [~long]])), first, np.zeros(1, int))
    return trade(market, place_orders(market, [stint], len(prices) - 1), Trading())


def bits_of(prices, predicates, level_window=20):
    return Features(Market((prices,)), level_window).bits(predicates)


# A search that takes milliseconds.
SMALL = {"search.pool": QUICK_POOL, "search.population": 30, "search.generations": 3, "levels.window": 20}
SMALL_OPTIONS = [word for key, value in SMALL.items() for word in ("--set", f"{key}={json.dumps(value)}")]


def bouncing_bars(count=900, seed=0):
    """A market with a strong but fragile pattern: a fall is followed by a rise, and a rise by a fall."""
    bars = random_bars(count, seed)
    moves = np.log(bars.Close).diff().fillna(0).to_numpy(copy=True)
    for bar in range(1, count):
        moves[bar] -= 0.006 * np.sign(moves[bar - 1])
    close = 50 * np.exp(moves.cumsum())
    opens = np.append(50, close[:-1]) * (bars.Open / bars.Close.shift()).fillna(1)
    return bars.assign(
        Open=opens, High=np.maximum(opens, close) * 1.003, Low=np.minimum(opens, close) * 0.997, Close=close
    )


def trending_bars(count=900, seed=0):
    """A market with a strong edge: it climbs for 50 bars, then sinks for 50."""
    bars = random_bars(count, seed)
    drift = np.where(np.arange(count) % 100 < 50, 0.007, -0.007)
    bars[["Open", "High", "Low", "Close"]] *= np.exp(drift.cumsum())[:, None]
    return bars


def write_prices(folder, symbol, count=400, seed=0):
    random_bars(count, seed).to_csv(path := folder / f"{symbol}.csv")
    return path
