import subprocess
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from hypothesis import example as also
from hypothesis import given, settings

from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.market.halts import halted
from gp_strategies.output.export import export
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.trading.signals import next_signals
from tests.made_up import random_bars, rules
from tests.output.exporting import (
    HOSTILE_ON_ONE_LINE,
    RECORD,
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
)

# backtesting.py warns of a trade left open and of an entry that cash can't pay for.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore:::backtesting._stats")
BARS = halted_bars()
SWING = parse_rule("LONG if RSI(5) is VeryLow else CLOSE_LONG if Close > SMA(9) else HOLD")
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
    indicator = example(name)
    saved = saved_rule(parse_rule(rule_on(indicator, compute(indicator, BARS.reset_index(names="Time")))))
    expected = pd.Series(our_decisions(saved, BARS)).map({1: 1, -1: 0})
    assert expected.nunique() == 2
    np.testing.assert_array_equal(imported(saved).decisions(BARS), expected)


@pytest.mark.parametrize("name", BUILTIN)
def test_ties_fall_as_ours_do_in_any_unit(name):
    bars, saved = penny_bars(calm=10), saved_rule(parse_rule(rule_on_ties(name)))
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


@pytest.mark.parametrize("count", [0, 1, 10])
def test_too_few_bars_stay_flat(count):
    assert list(imported(saved_rule(SWING)).positions(random_bars(count))) == [False] * count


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
