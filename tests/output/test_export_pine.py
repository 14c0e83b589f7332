import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import gp_strategies as gps
from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.features.indicators.bars import plain_bars
from gp_strategies.features.indicators.computing import tolerance
from gp_strategies.features.readings import levels
from gp_strategies.output.export import export
from gp_strategies.output.export.pine_library import CALL, HELPER_NAMED, functions_for
from gp_strategies.rules.parsing import parse_rule
from tests.made_up import random_bars, rules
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
    gapless,
    halted_bars,
    in_another_unit,
    our_decisions,
    our_ledger,
    penny_bars,
    rule_on,
    rule_on_ties,
    saved_rule,
    strategy_of,
)

HERE = Path(__file__).parent
TRANSLATED = [name for name, definition in BUILTIN.items() if definition.pine]
SWING = parse_rule("LONG if RSI(5) < 40 else CLOSE_LONG if RSI(5) > 60 else HOLD")
MARKETS = {"ordinary": (random_bars(150), (5, 8, 3)), "halted": (halted_bars(200), (10, 13, 4))}


def run_pine(scripts, bars):
    if not shutil.which("node") or not (HERE.parent / "node_modules" / "pinets").is_dir():
        pytest.skip("needs Node, and: npm install --prefix tests --no-package-lock")
    opened = bars.index.as_unit("ms").astype("int64")
    timeframe, length = ("D", 86_400_000) if bars.index.is_normalized else ("60", 3_600_000)
    candles = bars.rename(columns=str.lower).assign(openTime=opened, closeTime=opened + length - 1)
    request = json.dumps({"bars": candles.to_dict("records"), "timeframe": timeframe, "scripts": scripts})
    done = subprocess.run(
        ["node", HERE / "run_pine.mjs"], input=request, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def plotted(result, title):
    return np.array(result["plots"][title], float)


@pytest.fixture(scope="module", params=MARKETS)
def every_indicator(request):
    """For each indicator: the bars, our values, a rule on it, and what PineTS made of that rule."""
    bars, periods = MARKETS[request.param]
    bars = bars_for("HOUR", bars)
    ours, scripts = [], []
    for name in TRANSLATED:
        indicator = example(name, periods)
        values = compute(indicator, plain_bars(bars))
        saved = saved_rule(parse_rule(rule_on(indicator, values)))
        ours.append((bars, values, saved))
        script = export(saved, "pine")
        variable = script.partition(" = fixnan(")[0].split()[-1]
        scripts.append(f'{script}plot({variable}, "Value")\nplot({variable}_level, "Level")\n')
    return dict(zip(TRANSLATED, zip(ours, run_pine(scripts, bars))))


@pytest.mark.parametrize("name", TRANSLATED)
def test_values_levels_and_signals_are_ours_on_every_bar(every_indicator, name):
    (bars, values, saved), result = every_indicator[name]
    # PineTS rounds to 10 decimals, which shows in a ratio of two averages that fade during the halt.
    np.testing.assert_allclose(plotted(result, "Value"), values, rtol=1e-6, atol=1e-7)
    np.testing.assert_array_equal(
        np.nan_to_num(plotted(result, "Level"), nan=-1), levels(values, 20, *tolerance(example(name)))
    )
    np.testing.assert_array_equal(plotted(result, "Decision"), our_decisions(saved, bars))
    assert result["trades"]


def test_periods_of_one_give_our_signals():
    bars = random_bars(25)
    tests = [f"{example(name, (1, 2, 1))} > 0.123" for name in TRANSLATED]
    saved = [saved_rule(parse_rule(f"LONG if {test} else CLOSE_LONG")) for test in tests]
    for one, result in zip(saved, run_pine([export(one, "pine") for one in saved], bars), strict=True):
        np.testing.assert_array_equal(plotted(result, "Decision"), our_decisions(one, bars), str(one))


def test_ties_fall_as_ours_do_on_prices_in_cents():
    bars = in_another_unit(penny_bars(calm=3)[200:350], 3)
    saved = [saved_rule(parse_rule(rule_on_ties(name))) for name in TRANSLATED]
    for one, result in zip(saved, run_pine([export(one, "pine") for one in saved], bars), strict=True):
        np.testing.assert_array_equal(plotted(result, "Decision"), our_decisions(one, bars), str(one))


def test_random_rules_give_our_signals_and_fills():
    drawn = [saved_rule(parse_rule(text)) for text in ("LONG", "HOLD", "LONG if not 2 < 1 else HOLD")]
    settings(max_examples=40)(given(rules())(lambda rule: drawn.append(saved_rule(rule))))()
    wide = rules(WIDE_POOL, both_sides=True)
    settings(max_examples=40)(given(wide)(lambda rule: drawn.append(saved_rule(rule))))()
    drawn += [strategy_of(f"LONG if {predicate} else SHORT") for predicate in WIDE_POOL]
    bars = random_bars(120, seed=1)
    for saved, result in zip(drawn, run_pine([export(saved, "pine") for saved in drawn], bars), strict=True):
        np.testing.assert_array_equal(plotted(result, "Decision"), our_decisions(saved, bars), str(saved))
        ours = our_ledger(saved, bars).trades()
        for price in ("entry_price", "exit_price"):
            theirs = np.array([trade[price] for trade in result["trades"]], float)
            np.testing.assert_allclose(theirs, ours[price], err_msg=str(saved))


@pytest.mark.parametrize(
    "trading", [{"fee": 0.002}, {"shares": "whole"}, {"fee": 0, "fixed_fee": 3, "shares": "whole"}], ids=str
)
def test_sizes_and_profits_are_ours_when_bars_open_at_the_last_close(trading):
    bars = gapless(random_bars(200, seed=2))
    saved = saved_rule(SWING, **trading)
    (result,) = run_pine([export(saved, "pine")], bars)
    theirs, ours = pd.DataFrame(result["trades"]).dropna(), our_ledger(saved, bars).trades().dropna()
    assert len(ours) > 5
    np.testing.assert_allclose(theirs["size"], ours["shares"], rtol=1e-6)
    np.testing.assert_allclose(theirs["profit"], ours["pnl"], atol=0.01)


def assert_our_trades(strategies, bars, sizes=False):
    for saved, result in zip(strategies, run_pine([export(one, "pine") for one in strategies], bars)):
        ours, theirs = gps.backtest(saved, bars).trades, pd.DataFrame(result["trades"]).astype(float)
        assert len(ours) > 3
        assert list(bars.index[theirs.entry_bar_index.astype(int)]) == list(ours.entry_time), str(saved)
        np.testing.assert_array_equal(theirs["size"] > 0, ours.side == "long", str(saved))
        np.testing.assert_allclose(theirs.exit_price, ours.exit_price, rtol=1e-7, err_msg=str(saved))
        if sizes:
            np.testing.assert_allclose(theirs["size"].abs(), ours.shares, rtol=1e-4, err_msg=str(saved))


@pytest.mark.parametrize("rebalance", ["bar", "week"])
def test_exits_give_our_trades(rebalance):
    sizing = {"rebalance": rebalance}
    strategies = [strategy_of(rule, exits=e, sizing=sizing) for rule in (TWO_SIDED, TREND) for e in EXITS]
    assert_our_trades(strategies, gapless(random_bars(200, seed=3)), sizes=True)


def test_exits_give_our_trades_across_gaps():
    plans = [{"stop": "0.5 ATR(5)"}, {"target": "0.5 ATR(5)", "bars": 2}, {"trailing": "1 ATR(5)"}]
    assert_our_trades([strategy_of(TREND, exits=plan) for plan in plans], random_bars(300, seed=4))


def test_a_daily_exit_gives_our_trades():
    plans = [{"daily": True}, {"daily": True, "stop": "1%", "bars": 4}]
    strategies = [strategy_of(rule, exits=plan) for rule in (TWO_SIDED, TREND) for plan in plans]
    assert_our_trades(strategies, gapless(random_bars(180, seed=5, freq="4h")), sizes=True)


def test_committees_and_sizing_give_our_shares_on_every_bar():
    bars = gapless(random_bars(250, seed=6))
    strategies = [
        strategy_of(COMMITTEE),
        strategy_of(COMMITTEE, exits={"trailing": "2%", "bars": 7}, trading={"shares": "whole"}),
        strategy_of(COMMITTEE, exits={"stop": "1%"}, sizing={"rebalance": "week", "band": 0}),
        strategy_of(TREND, sizing={"volatility": 0.3, "leverage": 3, "band": 0.02}),
        strategy_of(TREND, sizing={"volatility": 0.1}, trading={"bars_per_year": 100}),
        strategy_of(TWO_SIDED, sizing={"size": 0.5, "rebalance": "month"}),
        strategy_of(TWO_SIDED, sizing={"size": 2, "leverage": 2}, trading={"slippage": 0.001}),
    ]
    scripts = [export(one, "pine") + 'plot(strategy.position_size, "Shares")\n' for one in strategies]
    for saved, result in zip(strategies, run_pine(scripts, bars), strict=True):
        fills = our_ledger(saved, bars).fills
        ours = np.bincount(fills["slot"], fills["shares"], len(bars)).cumsum()
        assert ours.min() < 0 < ours.max()
        np.testing.assert_allclose(plotted(result, "Shares"), ours, 1e-4, 1e-6, err_msg=str(saved))


@pytest.mark.parametrize(
    ("predicate", "sizing", "culprit"),
    [
        ('COLUMN("Mood") > 0', {}, 'COLUMN\\("Mood"\\)'),
        ("VIX.SMA(5)[1] > 0", {}, "VIX.SMA"),
        ("RANK(Close) < 3", {}, "RANK"),
        ("Close > 0", {"together": True}, "a portfolio"),
    ],
)
def test_what_needs_more_than_one_chart_is_refused_by_name(predicate, sizing, culprit):
    with pytest.raises(InputError, match=f"can't express {culprit}"):
        export(strategy_of(f"LONG if {predicate} else FLAT", sizing=sizing), "pine")


def test_the_script_says_when_it_cannot_charge_interest():
    assert "trading.borrow = 0.1 is not charged" in export(
        strategy_of(TREND, trading={"borrow": 0.1}), "pine"
    )
    assert "not charged" not in export(saved_rule(SWING, borrow=0.1), "pine")


def test_the_script_says_when_it_cannot_charge_both_fees():
    assert "fixed fee of 3 is not charged" in export(saved_rule(SWING, fixed_fee=3), "pine")
    assert "not charged" not in export(saved_rule(SWING, fixed_fee=3, fee=0), "pine")


def test_users_text_stays_text():
    script = export(replace(saved_rule(SWING), record=RECORD), "pine")
    assert all(line.startswith(("// ", "strategy(")) for line in script.splitlines() if "SystemExit" in line)
    (result,) = run_pine([script], random_bars(20))
    assert result["title"] == f"Rule for {HOSTILE_ON_ONE_LINE}"


@pytest.mark.parametrize("name", [*TRANSLATED, *HELPER_NAMED])
def test_nothing_that_keeps_history_is_called_lazily(name):
    for line in functions_for(f"{name}()")[-1].splitlines():
        code = line.partition("//")[0]
        lazy = code.replace(" and ", "?").replace(" or ", "?").partition("?")[2]
        assert "ta." not in lazy
        assert set(CALL.findall(lazy)) <= {"na", "nz", "ratio"}


def test_an_indicator_without_a_translation_is_refused_by_name(monkeypatch):
    monkeypatch.setitem(BUILTIN, "RSI", replace(BUILTIN["RSI"], pine=None))
    with pytest.raises(InputError, match="RSI has no faithful translation"):
        export(saved_rule(SWING), "pine")


@pytest.mark.parametrize(
    ("test", "window", "culprit"),
    [
        ("SMA(1251) > 0", 20, r"SMA\(1251\)"),
        ("Low[5000] > 0", 20, r"Low\[5000\]"),
        ("Close is Low", 5000, "levels.window"),
    ],
)
def test_more_history_than_pine_keeps_is_refused(test, window, culprit):
    with pytest.raises(InputError, match=f"{culprit} is too long"):
        export(saved_rule(parse_rule(f"LONG if {test} else HOLD"), window), "pine")


@pytest.mark.parametrize(("rate", "percent"), [(0, "0"), (0.025, "2.5")])
def test_the_risk_free_rate_is_ours_and_not_tradingviews_default(rate, percent):
    assert f"risk_free_rate = {percent})" in export(saved_rule(SWING, risk_free=rate), "pine")
