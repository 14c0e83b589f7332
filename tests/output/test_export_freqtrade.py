import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.errors import InputError
from gp_strategies.output.export import export
from tests.made_up import random_bars
from tests.output.exporting import (
    COMMITTEE,
    EXITS,
    HOSTILE_ON_ONE_LINE,
    RECORD,
    TREND,
    TWO_SIDED,
    WIDE_POOL,
    our_decisions,
    strategy_of,
)

BARS = random_bars(400, seed=8, freq="h").round(6)  # on the mock market's ticks
LONG_ONLY = "LONG if Close > EMA(10) else CLOSE_LONG"
FOUR_SIDED = "buy: RSI(5) < 40; sell: HOUR == 3; short: ROC(2) > 1; cover: ATR(5) is Low"
CASES = {
    "long": (strategy_of(LONG_ONLY), "spot"),
    "half": (strategy_of(LONG_ONLY, sizing={"size": 0.5}, exits={"stop": "1%", "target": "2%"}), "spot"),
    "pair": (strategy_of(FOUR_SIDED), "futures"),
    **{text: (strategy_of(f"LONG if {text} else SHORT"), "futures") for text in WIDE_POOL},
    **{
        f"{name} {exits}": (strategy_of(rule, exits=exits), "futures")
        for name, rule in (("swing", TWO_SIDED), ("trend", TREND))
        for exits in EXITS
    },
}


def freqtrades_python():
    command = shutil.which("freqtrade")
    python = os.environ.get("FREQTRADE_PYTHON") or (command and Path(command).resolve().with_name("python"))
    if not python or not Path(python).exists():
        pytest.skip("needs freqtrade and ta: put it on PATH, or set FREQTRADE_PYTHON to its Python")
    return python


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    python, root = freqtrades_python(), tmp_path_factory.mktemp("freqtrade")
    cases = CASES | {"shorts on spot": (strategy_of(TREND), "spot")}
    BARS.tz_localize("UTC").rename(columns=str.lower).to_csv(root / "candles.csv", index_label="date")
    (root / "modes.json").write_text(json.dumps([mode for _, mode in cases.values()]))
    for number, (saved, _) in enumerate(cases.values()):
        (root / str(number)).mkdir()
        text = export(replace(saved, record=RECORD | {"bar_size": "1-hour"}), "freqtrade")
        (root / str(number) / "rule.py").write_text(text, encoding="utf-8")
    runner = Path(__file__).with_name("run_freqtrade.py")
    done = subprocess.run([python, "-I", runner, root], capture_output=True, encoding="utf-8")
    # freqtrade only logs an error in a callback.
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr[-3000:]
    return dict(zip(cases, json.loads((root / "results.json").read_text()), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_signals_are_ours_on_every_bar_and_from_the_startup_candles_alone(results, case):
    words, result = our_decisions(CASES[case][0], BARS), results[case]
    ours = np.transpose([np.isin(words, said) for said in ([1], [-1, 3, -2], [-2], [2, 3, 1])])
    np.testing.assert_array_equal(result["signals"], ours)
    np.testing.assert_array_equal(result["latest"], ours[result["startup"] - 1 : -1 : 9])


@pytest.mark.parametrize("case", CASES)
def test_trades_are_ours(results, case):
    saved, theirs = CASES[case][0], pd.DataFrame(results[case]["trades"])
    # freqtrade enters on no last candle, and closes what is open then.
    ours = gps.backtest(saved, BARS, start=BARS.index[results[case]["startup"]]).trades.dropna()
    ours = ours[ours.entry_time < BARS.index[-1]]
    theirs = theirs[theirs.exit_reason != "force_exit"]
    assert len(ours)
    for their_time, our_time in (("open_date", "entry_time"), ("close_date", "exit_time")):
        assert list(pd.to_datetime(theirs[their_time]).dt.tz_localize(None)) == list(ours[our_time])
    np.testing.assert_array_equal(theirs.is_short, ours.side == "short")
    np.testing.assert_allclose(theirs.open_rate, ours.entry_price, rtol=1e-7)
    trailed = (ours.reason == "trailing").to_numpy()
    np.testing.assert_allclose(theirs.close_rate[~trailed], ours.exit_price[~trailed], rtol=1e-7)
    # As the heading says, a trailing stop can fill at its earlier level, which is never a better one.
    worse = (ours.exit_price.to_numpy() - theirs.close_rate) * np.where(theirs.is_short, -1, 1)
    assert (worse > -1e-5).all()
    if not trailed.any():  # freqtrade pays the fee on top of the stake
        np.testing.assert_allclose(theirs.amount, ours.shares, rtol=2e-3)


def test_freqtrade_refuses_shorts_on_a_spot_market_as_the_heading_says(results):
    assert "cannot run in spot markets" in results["shorts on spot"]["refused"]
    assert "spot" in export(strategy_of(TREND), "freqtrade").partition("import ")[0]


@pytest.mark.parametrize(
    ("rule", "tables", "culprit"),
    [
        (COMMITTEE, {}, "a committee"),
        ("LONG if RANK(Close) < 3 else FLAT", {}, "RANK"),
        ('LONG if COLUMN("Mood") > VIX.Close else FLAT', {}, r'COLUMN\("Mood"\), VIX.Close'),
        ("LONG if OBV > 0 else FLAT", {}, "OBV, which depends on more"),
        ("LONG if SMA(10000) > EMA(3000) else FLAT", {}, r"SMA\(10000\), which .* EMA\(3000\)"),
        (TREND, {"sizing": {"together": True}}, "a portfolio"),
        (TREND, {"sizing": {"volatility": 0.2, "band": 0}}, "sizing.volatility, sizing.band"),
        (TREND, {"sizing": {"rebalance": "week"}}, "sizing.rebalance"),
        (TREND, {"sizing": {"size": 2, "leverage": 2}}, "a sizing.size above 1"),
        (TREND, {"exits": {"daily": True}}, "exits.daily"),
    ],
)
def test_what_freqtrade_cannot_express_is_refused_by_name(rule, tables, culprit):
    with pytest.raises(InputError, match=f"can't express {culprit}"):
        export(strategy_of(rule, **tables), "freqtrade")


@pytest.mark.parametrize(("bar_size", "timeframe"), [("daily", "1d"), ("4-hour", "4h"), ("15-minute", "15m")])
def test_the_timeframe_is_that_of_the_training_bars(bar_size, timeframe):
    saved = replace(strategy_of(TREND), record={"bar_size": bar_size})
    assert f'timeframe = "{timeframe}"\n' in export(saved, "freqtrade")


def test_users_text_stays_text():
    saved = replace(strategy_of(TREND), record=RECORD | {"bar_size": RECORD["symbol"]})
    lines = export(saved, "freqtrade").splitlines()
    assert f"# Rule for {HOSTILE_ON_ONE_LINE}" in lines
    assert all(line.startswith("# ") for line in lines if "SystemExit" in line)
