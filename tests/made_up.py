"""Made-up prices and random rules for the tests."""

import json

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from gp_strategies.config import Exits, Settings, Sizing, Trading
from gp_strategies.features.bits import pack
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.rules import nodes
from gp_strategies.rules.language import Node, node
from gp_strategies.rules.parsing import from_text
from gp_strategies.rules.pool import read_pool
from gp_strategies.trading.desk import Desk, Stint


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


def rules(entries=QUICK_POOL, both_sides=False):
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
    actions = st.sampled_from(
        list(map(Node, nodes.LEAVES if both_sides else (nodes.LONG, nodes.CLOSE_LONG, nodes.HOLD)))
    )
    below = st.recursive(
        actions,
        lambda inner: st.builds(node, st.just(nodes.IF), st.tuples(conditions, inner, inner)),
        max_leaves=4,
    )
    trees = st.builds(node, st.just(nodes.IF), st.tuples(conditions, below, below))
    pairs = [
        st.builds(node, st.just(op), st.tuples(*[conditions] * len(op.args)))
        for op in (nodes.PAIRS if both_sides else [nodes.PAIR])
    ]
    return trees | st.one_of(pairs)


def pair_of(buy, sell):
    return from_text({"buy": buy, "sell": sell})


full_accounts = st.builds(
    Trading,
    cash=st.sampled_from([10_000.0, 160.0, 52.0]),
    fee=st.sampled_from([0, 0.002]),
    fixed_fee=st.sampled_from([0, 0, 3]),
    slippage=st.sampled_from([0, 0.003]),
    borrow=st.sampled_from([0, 0, 0.2]),
    shares=st.sampled_from(["fractional", "whole"]),
)
sizings = st.just(Sizing()) | st.builds(
    Sizing,
    size=st.sampled_from([1, 0.5, 2, 30]),
    volatility=st.sampled_from([None, None, 0.3]),
    divide=st.sampled_from(["all", "held"]),
    leverage=st.sampled_from([1, 3, 30]),
    band=st.sampled_from([None, 0, 0.1]),
    rebalance=st.sampled_from(["bar", "bar", "week", "month"]),
)
exit_plans = st.just(Exits()) | st.builds(
    Exits,
    stop=st.sampled_from([None, "1%", "1.5 ATR(5)"]),
    target=st.sampled_from([None, "2%", "0.5 ATR(5)"]),
    trailing=st.sampled_from([None, None, "1.5%", "1 ATR(5)"]),
    bars=st.sampled_from([None, 1, 4]),
    daily=st.booleans(),
)


def uneven_stocks():
    """One lists late, one has holidays of its own, and one is delisted."""
    late, holidays, delisted = (
        random_bars(300, 1).iloc[90:],
        random_bars(300, 2),
        random_bars(300, 3).iloc[:200],
    )
    frames = late, holidays.drop(holidays.index[::7]), delisted
    return [Prices(f"S{number}", frame, 252) for number, frame in enumerate(frames)]


def ledger_of(prices, long, first=0):
    """The account of one symbol, told at each close whether to be long."""
    long, never = np.asarray(long, bool), np.zeros(len(prices), bool)
    stint = Stint(pack(np.array([[[long], [~long], [never], [never]]])), first, np.zeros(1, int))
    return Desk(Features(Market((prices,)), 20), Settings()).ledger([stint], len(prices) - 1)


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
