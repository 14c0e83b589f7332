import subprocess
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from hypothesis import example as also
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.features.indicators.bars import plain_bars
from gp_strategies.market.halts import halted
from gp_strategies.market.sources import load_all
from gp_strategies.output.export import export
from gp_strategies.rules.language import committee
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.exits import DELISTED, REASONS
from gp_strategies.trading.replay import Replay
from gp_strategies.trading.signals import COSTLESS, next_signals
from tests.made_up import exit_plans, random_bars, rules, sizings, uneven_stocks
from tests.output.exporting import (
    COMMITTEE,
    EXITS,
    HOSTILE_ON_ONE_LINE,
    RECORD,
    TREND,
    TWO_SIDED,
    WIDE_POOL,
    bars_for,
    example,
    halted_bars,
    in_another_unit,
    our_decisions,
    our_ledger,
    penny_bars,
    replayed,
    rule_on,
    rule_on_ties,
    saved_rule,
    strategy_of,
)

# backtesting.py warns of a trade left open and of an entry that cash can't pay for.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore:::backtesting._stats")
BARS = halted_bars()
SWING = parse_rule("LONG if RSI(5) is VeryLow else CLOSE_LONG if Close > SMA(9) else HOLD")
WIDE_RULES = st.lists(rules(WIDE_POOL, both_sides=True), min_size=1, max_size=3).map(committee)
STOCKS = uneven_stocks()[::-1]  # not in the order of their names, by which ties go
RANKED = (
    "RANK(ROC(5)) <= 1",
    "RANK(WEEKDAY) == 2",
    "PERCENTILE(RSI(5)) - PERCENTILE(-ROC(2)) > 10",
    "RANK(RANK(ROC(3)) + RANK(BODY)) < 2",
    "(1 / (RANK(ROC(1)) - RANK(ROC(2))))[1] > 0",
    "CROSSES_BELOW(RANK(ROC(2)), 1.5)",
    "RANK(ROC(2)) is VeryHigh",
)
ACCOUNTS = [
    {},
    {"shares": "whole", "fee": 0},
    {"shares": "whole", "fee": 0.002, "fixed_fee": 3},
    {"fixed_fee": 3},
    {"shares": "whole", "cash": 50},
]


def imported(saved):
    module = ModuleType("exported")
    exec(export(saved, "python"), vars(module))
    return module


def assert_our_positions(saved):
    positions = imported(saved).positions(BARS)
    assert positions.dtype == bool and positions.index.equals(BARS.index)
    fills = ~halted(BARS)[1:]
    np.testing.assert_array_equal(positions.iloc[:-1][fills], our_ledger(saved, BARS).positions[1:][fills])
    assert positions.iloc[-1] == (next_signals(replayed(saved, BARS))[0].position == "LONG")


def assert_our_trades(statistics, saved):
    account = our_ledger(saved, BARS)
    theirs, ours = statistics["_trades"], account.trades().dropna()
    assert list(theirs["EntryTime"]) == list(ours["entry_time"])
    assert list(theirs["ExitTime"]) == list(ours["exit_time"])
    np.testing.assert_allclose(theirs["Size"].astype(float), ours["shares"], rtol=1e-8)
    # backtesting.py copies the second equity into the first.
    np.testing.assert_allclose(statistics["_equity_curve"]["Equity"][1:], account.equity[1:], rtol=1e-8)


@settings(max_examples=100)
@given(rules())
@also(parse_rule("LONG"))
@also(parse_rule("HOLD"))
@also(parse_rule("LONG if not 2 < 1 else HOLD"))
@also(parse_rule("LONG if not SMA(200) < 0 else HOLD"))
@also(parse_rule("LONG if " + "not " * 98 + "ROC(1) > 0 else CLOSE_LONG"))
def test_random_rules_give_our_positions(rule):
    assert_our_positions(saved_rule(rule))


@pytest.mark.parametrize("name", BUILTIN)
def test_every_indicator_gives_our_decisions(name):
    indicator, bars = example(name), bars_for(name, BARS)
    saved = saved_rule(parse_rule(rule_on(indicator, compute(indicator, plain_bars(bars)))))
    expected = pd.Series(our_decisions(saved, bars)).map({1: 1, -1: 0})
    assert expected.nunique() == 2
    np.testing.assert_array_equal(imported(saved).decisions(bars), expected)


@pytest.mark.parametrize("name", BUILTIN)
def test_ties_fall_as_ours_do_in_any_unit(name):
    bars, saved = bars_for(name, penny_bars(calm=10)), saved_rule(parse_rule(rule_on_ties(name)))
    expected = pd.Series(our_decisions(saved, bars)).map({1: 1, -1: 0})
    np.testing.assert_array_equal(imported(saved).decisions(in_another_unit(bars, 1e-6)), expected)


@pytest.mark.parametrize("trading", ACCOUNTS, ids=str)
@settings(max_examples=12)
@given(rule=rules())
@also(rule=parse_rule("LONG"))
@also(rule=SWING)
@also(rule=parse_rule("LONG if RELATIVE_VOLUME(2) < 0.01 else CLOSE_LONG if ROC(1) < 0 else HOLD"))
def test_random_rules_give_our_trades_in_backtesting_py(rule, trading):
    pytest.importorskip("backtesting")
    saved = saved_rule(rule, **trading)
    assert_our_trades(imported(saved).backtest(BARS), saved)


def test_the_strategy_runs_in_a_backtest_of_the_users_own():
    backtesting = pytest.importorskip("backtesting")
    saved = saved_rule(SWING, shares="whole", fee=0.001)
    statistics = backtesting.Backtest(BARS, imported(saved).strategy(), commission=0.001).run()
    assert statistics["# Trades"] > 5
    assert_our_trades(statistics, saved)


@pytest.mark.parametrize("exits", [{}, *EXITS, {"daily": True, "stop": "2%"}], ids=str)
@pytest.mark.parametrize("rule", [TWO_SIDED, TREND])
def test_both_sides_and_exits_give_our_trades_in_backtesting_py(rule, exits):
    pytest.importorskip("backtesting")
    bars = random_bars(240, freq="4h") if "daily" in exits else BARS
    saved = strategy_of(rule, exits=exits, trading={"fixed_fee": 1})
    theirs, ours = imported(saved).backtest(bars)["_trades"], gps.backtest(saved, bars).trades.dropna()
    assert set(ours.side) == {"long", "short"} and set(ours.reason) >= set(exits) - {
        "trailing",
        "stop",
        "target",
    }
    assert list(theirs.EntryTime) == list(ours.entry_time) and list(theirs.ExitTime) == list(ours.exit_time)
    np.testing.assert_allclose(theirs.ExitPrice, ours.exit_price, rtol=1e-12)
    np.testing.assert_allclose(theirs.Size, ours.shares.where(ours.side == "long", -ours.shares), rtol=1e-8)
    np.testing.assert_allclose(theirs.PnL, ours.pnl, atol=1e-4)


@settings(max_examples=40)
@given(WIDE_RULES, sizings, exit_plans, st.sampled_from(ACCOUNTS[:2]))
def test_any_sizing_gives_our_equity_in_backtesting_py(rule, sizing, exits, trading):
    pytest.importorskip("backtesting")
    bars = halted_bars(halt=slice(121, 124), freq="4h")
    trading = trading | {"bars_per_year": 1000}
    saved = Strategy(
        rule, {"sizing": vars(sizing), "exits": vars(exits), "trading": trading, "levels": {"window": 20}}
    )
    theirs = imported(saved).backtest(bars)["_equity_curve"].Equity
    np.testing.assert_allclose(theirs[1:], our_ledger(saved, bars).equity[1:], rtol=1e-6, atol=1e-3)


def test_slippage_is_charged_in_backtesting_py():
    pytest.importorskip("backtesting")
    saved = strategy_of(TREND, trading={"slippage": 0.003})
    theirs = imported(saved).backtest(BARS)["_equity_curve"].Equity
    np.testing.assert_allclose(theirs[1:], our_ledger(saved, BARS).equity[1:], rtol=1e-5)


@pytest.mark.parametrize(("rule", "cost"), [(TREND, "borrow"), (COMMITTEE, "fixed_fee")])
def test_a_cost_that_backtesting_py_would_get_wrong_is_refused_by_name(rule, cost):
    module = imported(strategy_of(rule, trading={cost: 1}))
    assert module.positions(BARS).any()
    with pytest.raises(NotImplementedError, match=f"trading.{cost}"):
        module.backtest(BARS)


@pytest.mark.parametrize("rebalance", ["bar", "month"])
@pytest.mark.parametrize("exits", [{}, *EXITS], ids=str)
def test_sides_are_what_signal_would_have_said_on_each_day(exits, rebalance):
    saved = strategy_of(COMMITTEE, exits=exits, sizing={"rebalance": rebalance})
    module, bars = imported(saved), random_bars(100)
    sides = module.sides(bars)
    assert module.positions(bars).equals((sides > 0).rename("long"))
    for day in range(40, 100, 3):
        (signal,) = next_signals(replayed(saved, bars.iloc[: day + 1]))
        assert np.sign(sides.iloc[day]) == {"LONG": 1, "FLAT": 0, "SHORT": -1}[signal.position]
        assert sides.iloc[day] == module.sides(bars.iloc[: day + 1]).iloc[-1]


def assert_our_orders(saved, stocks, tables, inputs=None):
    replay, module = Replay(saved.rule, stocks, saved.settings), imported(saved)
    ours = replay.desk.account([replay.stint], replay.last, COSTLESS)[0].orders
    theirs, weights = module.instructions(tables, inputs), module.weights(tables, inputs)
    assert weights.index.equals(replay.market.times) and list(weights) == list(tables)
    np.testing.assert_allclose(theirs.orders.iloc[ours.deciding], ours.weights, rtol=1e-12)
    assert theirs.orders.drop(weights.index[ours.deciding]).isna().all(axis=None)
    assert weights.notna().all(axis=None) and weights.where(theirs.orders.notna()).equals(theirs.orders)
    exits = [
        (weights.index[exit["slot"]], stocks[exit["symbol"]].symbol, REASONS[exit["reason"]], exit["price"])
        for exit in ours.exits[ours.exits["reason"] != DELISTED]
    ]
    assert sorted(theirs.exits.iloc[:, :4].itertuples(index=False)) == sorted(exits)
    return weights


@settings(max_examples=60)
@given(
    st.lists(rules((*RANKED, *WIDE_POOL[:4]), both_sides=True), min_size=1, max_size=3), sizings, exit_plans
)
def test_a_portfolios_weights_are_the_desks(members, sizing, exits):
    tables = {"sizing": vars(sizing), "exits": vars(exits) | {"daily": False}, "levels": {"window": 20}}
    weights = assert_our_orders(
        Strategy(committee(members), tables), STOCKS, {s.symbol: s.bars for s in STOCKS}
    )
    assert not weights.S0.iloc[:90].any() and not weights.S2.iloc[200:].any()


@pytest.mark.parametrize("predicate", [*RANKED, *WIDE_POOL])
def test_each_kind_of_value_gives_the_desks_weights(predicate):
    saved = strategy_of(f"LONG if {predicate} else SHORT")
    weights = assert_our_orders(saved, STOCKS, {prices.symbol: prices.bars for prices in STOCKS})
    assert weights.S1.min() < 0 < weights.S1.max()


def test_a_wide_table_of_closes_gives_the_weights_of_its_bars():
    module = imported(strategy_of("LONG if RANK(ROC(5)) < 2 else FLAT", sizing={"divide": "held"}))
    closes = pd.DataFrame({prices.symbol: prices.bars.Close for prices in STOCKS})
    weights = module.weights(closes)
    assert weights.equals(module.weights({prices.symbol: prices.bars for prices in STOCKS}))
    assert (weights.iloc[5:].sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("freq", "data"),
    [
        ("D", {}),
        ("B", {"same_close": ["vix"]}),
        ("MS", {"delay": {"vix": "10d"}}),
        ("12h", {"offset": {"VIX": "-5h"}}),
    ],
)
def test_columns_and_inputs_are_known_when_ours_are(freq, data):
    vix = random_bars(800, 7, start="2001-01-20", freq=freq).assign(Puts=np.arange(800) % 3)
    vix = vix[vix.index < "2003"]
    bars = BARS.assign(Mood=pd.Series(np.sin(np.arange(240)), BARS.index).mask(BARS.index.day % 4 == 0))
    rule = 'LONG if xor(COLUMN("mood") > 0, VIX.ROC(1)[1] > 0) else SHORT if VIX.COLUMN("Puts") > 0 else FLAT'
    saved = strategy_of(rule, data=data)
    stocks = load_all(bars, saved.settings.data, {"VIX": vix})
    weights = assert_our_orders(saved, stocks, {stocks[0].symbol: bars}, {"vix": vix})
    assert set(weights.iloc[:, 0]) == {-1, 0, 1}


@pytest.mark.parametrize(
    ("predicate", "bars", "inputs", "message"),
    [
        ('COLUMN("Mood") > 0', BARS, None, "column 'Mood'"),
        ("VIX.Close > 0", BARS, None, "input VIX"),
        ("VIX.Close > 0", BARS, {"VIX": BARS.Close[:100]}, "ends too long before"),
        ("VIX.Close > 0", BARS, {"VIX": random_bars(50, freq="h")}, "data.offset.VIX"),
        ("Close > 0", BARS[::-1], None, "oldest first"),
    ],
)
def test_the_module_refuses_what_it_cannot_decide_on(predicate, bars, inputs, message):
    with pytest.raises(ValueError, match=message):
        imported(strategy_of(f"LONG if {predicate} else FLAT")).positions(bars, inputs)


@pytest.mark.parametrize("name", BUILTIN)
def test_an_indicator_names_a_missing_column_or_does_without_it(name):
    indicator, bars = example(name), bars_for(name, BARS)
    module = imported(saved_rule(parse_rule(rule_on(indicator, compute(indicator, plain_bars(bars))))))
    for missing in bars:
        try:
            decisions = module.decisions(bars.drop(columns=missing))
        except ValueError as error:
            assert f"needs the column {missing!r}" in str(error)
        else:
            np.testing.assert_array_equal(decisions, module.decisions(bars))


@pytest.mark.parametrize("exits", [{"stop": "2%"}, {"target": "1 ATR(5)"}, {"trailing": "2%"}])
def test_an_exit_at_a_price_names_a_missing_column(exits):
    with pytest.raises(ValueError, match="needs the column 'Low'"):
        imported(strategy_of(TREND, exits=exits)).positions(BARS.drop(columns="Low"))


def test_closes_do_where_they_are_enough():
    bars = random_bars(200)
    saved = strategy_of("LONG if RSI(5) < 40 else HOLD", exits={"bars": 3}, sizing={"volatility": 0.1})
    module = imported(saved)
    assert module.positions(bars[["Close"]]).equals(module.positions(bars)) and module.positions(bars).any()
    with pytest.raises(ValueError, match="needs the column 'Volume'"):
        imported(strategy_of("LONG if MFI(5) > 50 else FLAT")).weights(bars[["Close"]])


@pytest.mark.parametrize("count", [0, 1, 10])
def test_too_few_bars_stay_flat(count):
    assert list(imported(saved_rule(SWING)).positions(random_bars(count))) == [False] * count


def test_no_rule_found_gives_no_order():
    module = imported(Strategy(parse_rule("LONG"), record={"found_rule": False}))
    assert np.isnan(module.orders(BARS)).all() and not module.positions(BARS).any()


def test_the_file_needs_neither_this_package_nor_backtesting_py_and_keeps_users_text_as_text(tmp_path):
    text = export(replace(saved_rule(SWING), record=RECORD), "python")
    assert f"# Rule for {HOSTILE_ON_ONE_LINE}\n" in text
    (tmp_path / "rule.py").write_text(text, encoding="utf-8")
    BARS.drop(columns="Volume").to_pickle(tmp_path / "bars.pickle")
    check = (
        "import sys; sys.modules.update(gp_strategies=None, backtesting=None, numba=None);"
        "import pandas, rule; print(rule.positions(pandas.read_pickle('bars.pickle')).sum())"
    )
    printed = subprocess.check_output([sys.executable, "-c", check], cwd=tmp_path)
    assert int(printed) == imported(saved_rule(SWING)).positions(BARS).sum() > 0
