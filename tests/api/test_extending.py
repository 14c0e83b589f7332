"""Users' own indicators, fitness measures and operators."""

import json
import subprocess
import sys

import numpy as np
import pytest
from deap import gp

import gp_strategies as gps
from gp_strategies import plugins
from tests.made_up import SMALL, SMALL_OPTIONS, random_bars, write_prices

PLUGIN = """
import gp_strategies as gps

def scaled(values):
    return SCALE * values

SCALE = 100

@gps.indicator
def STRETCH(bars, n):
    return scaled(bars.Close / bars.Close.rolling(n).mean() - 1)
"""
OWN_POOL = ["--set", 'search.pool=["STRETCH([3, 9]) > [-1, 0, 1]"]', "--set", "search.hurdle=-9"]


def test_an_indicator_gives_the_same_trades_as_the_built_in_one():
    @gps.indicator
    def mean_close(bars, n=20):
        return bars.Close.rolling(n).mean()

    bars = random_bars(200)
    ours, theirs = (
        gps.backtest(f"LONG if Close > {name} else CLOSE_LONG", bars) for name in ("SMA(20)", "mean_close")
    )
    assert ours.trades.equals(theirs.trades)


@pytest.mark.parametrize(
    "formula",
    [
        lambda bars: bars.Close.shift(-1),
        lambda bars: bars.Close.rolling(9, center=True).mean(),
        lambda bars: bars.Close / bars.Close.max(),
        lambda bars: bars.Close.rolling(20).mean().bfill(),
        lambda bars: (bars.Close.shift(-1) > 1.03 * bars.Close) * 1.0,
    ],
)
def test_an_indicator_that_looks_ahead_is_refused(formula):
    @gps.indicator
    def peek(bars):
        return formula(bars)

    with pytest.raises(gps.InputError, match="peek looks ahead"):
        gps.backtest("LONG if peek > 1 else HOLD", random_bars(600))
    with pytest.raises(gps.InputError, match="peek looks ahead"):
        gps.evolve(random_bars(600), settings={"search.pool": "peek > 1"})


@pytest.mark.parametrize(
    ("formula", "cause"), [(lambda bars: bars.Nope, "AttributeError"), (lambda bars: 1, "each bar")]
)
def test_a_broken_indicator_is_bad_input(formula, cause):
    @gps.indicator
    def broken(bars):
        return formula(bars)

    with pytest.raises(gps.InputError, match=f"broken.*{cause}"):
        gps.backtest("LONG if broken > 1 else HOLD", random_bars(50))


def test_a_built_in_name_is_not_replaced():
    def rsi(bars):
        return bars.Close

    with pytest.raises(gps.InputError, match="a name of its own"):
        gps.indicator(rsi)


def test_a_fitness_sees_only_training_returns_and_nan_ranks_last():
    seen = []

    @gps.fitness
    def growth(returns):
        seen.append(returns.index[-1])
        return (1 + returns).prod() - 1 if returns.any() else np.nan

    toolbox = gps.toolbox(
        random_bars(300), "buy-sell", settings={"search.fitness": "growth", "data.end": "2001-10-01"}
    )
    built_in = gps.toolbox(random_bars(300), "buy-sell", settings={"data.end": "2001-10-01"})
    for tree in toolbox.population(40):
        assert toolbox.evaluate(tree)[0] == pytest.approx(built_in.evaluate(tree)[0] or -np.inf)
    assert {str(time.date()) for time in seen} == {"2001-10-01"}


def test_deaps_own_operators_can_be_registered():
    gps.mutation(gp.mutNodeReplacement)

    @gps.crossover
    def unchanged(one, other):
        return one, other

    def improves(**rates):
        settings = SMALL | {
            "search": {
                "mutations": "mutNodeReplacement",
                "crossovers": "unchanged",
                "generations": 10,
                **rates,
            }
        }
        fitness = (
            gps.evolve(random_bars(400), "buy-sell", settings=settings).log.query("fold == 1").best_fitness
        )
        return fitness.iloc[-1] > fitness.iloc[0]

    assert improves(crossover=0, mutation=0.9)
    assert not improves(crossover=0.9, mutation=0)


def test_a_plugin_travels_to_workers_counts_in_the_resume_key_and_is_asked_for(command, tmp_path):
    prices, plugin = write_prices(tmp_path, "ONE"), tmp_path / "mine.py"
    plugin.write_text(PLUGIN)
    evolve = ["evolve", prices, *SMALL_OPTIONS, *OWN_POOL, "--plugin", plugin, "--json"]
    here = command(*evolve, "--jobs", 1).json
    there = command(*evolve, "--backend", "scoop", "--jobs", 2, "--out", "there").json
    assert there["results"][0]["shuffled_sharpes"] == here["results"][0]["shuffled_sharpes"]

    plugin.write_text("# A comment changes nothing.\n" + PLUGIN)
    assert command(*evolve).json["folder"] == here["folder"]
    plugin.write_text(PLUGIN.replace("100", "250.0"))
    assert command(*evolve).json["folder"] != here["folder"]

    plugins.ADDED.clear()
    rule = here["results"][0]["rule_file"]
    without = command("signal", rule, prices)
    assert (without.status, "pass --plugin" in without.err) == (2, True)
    assert command("report", here["folder"]).status == 0
    assert (
        "STRETCH" in command("signal", rule, prices, "--plugin", plugin, "--json").json["signals"][0]["why"]
    )


def test_a_function_stays_live_after_a_search():
    periods = [2]

    @gps.indicator
    def momentum(bars):
        return bars.Close.diff(periods[0])

    def trades(test):
        return gps.evolve(
            random_bars(400), "buy-sell", settings={"search.pool": [f"{test} > 0", f"{test} < 0"]}
        ).trades

    assert trades("momentum").equals(trades("ROC(2)"))
    periods[0] = 30
    assert trades("momentum").equals(trades("ROC(30)"))


def test_helpers_beside_a_plugin_travel_and_count_too(tmp_path):
    def evolve(scale, shift, *options):
        (tmp_path / "helper.py").write_text(f"SCALE = {scale}")
        (tmp_path / "mine.py").write_text(
            f"import functools, helper\nprint('noise')\n@functools.cache\ndef shift(): return {shift}\n"
            + PLUGIN.replace("SCALE * values", "helper.SCALE * values + shift()")
        )
        words = ["evolve", "ONE.csv", *SMALL_OPTIONS, *OWN_POOL, "--plugin", "mine.py", "--json", *options]
        return json.loads(
            subprocess.check_output([sys.executable, "-m", "gp_strategies", *words], cwd=tmp_path)
        )["folder"]

    write_prices(tmp_path, "ONE")
    assert (
        len(
            {
                evolve(1, 0, "--backend", "scoop"),
                evolve(100, 0, "--jobs", "1"),
                evolve(100, 0.5, "--jobs", "1"),
            }
        )
        == 3
    )


def test_a_failure_in_one_luck_test_stops_no_other_stock():
    real = random_bars(400)

    @gps.indicator
    def fussy(bars):
        if len(bars) == 400 and bars.Close.iloc[-2] != real.Close.iloc[-2]:
            raise ValueError("shuffled")
        return bars.Close.diff()

    stocks = {"FUSSY": real, "FINE": random_bars(300)}
    done = gps.run(
        gps.Experiment(stocks, settings=SMALL | {"search.pool": "fussy > 0", "search.hurdle": -99}), jobs=1
    )
    assert done.summary.symbol.tolist() == ["FINE"]
    assert done.errors == ["FUSSY: In the luck test: The indicator fussy failed: ValueError: shuffled"]


@pytest.mark.parametrize("system", ["decision-tree", "buy-sell"])
def test_a_primitive_is_searched_printed_read_back_and_exported(system, tmp_path):
    @gps.primitive
    def two_of(a, b, c):
        return a + b + c >= 2

    bars = random_bars(900)
    pool = [f"ROC({n}) > 0" for n in (1, 5, 20)] + ["RSI(5) > 70"]
    closes = [50.0] * 21
    for move in bars.Close.pct_change()[21:]:
        votes = sum(closes[-1] > closes[-1 - n] for n in (1, 5, 20))
        closes.append(closes[-1] * (1 + move + (0.008 if votes >= 2 else -0.008)))
    bars = bars[["Close"]].assign(Close=closes, Open=lambda table: table.Close.shift().bfill())
    search = {"system": system, "primitives": "two_of", "pool": pool, "population": 300, "size_penalty": 0.1}
    result = gps.evolve(bars, settings={"search": search, "validation.shuffles": 0}, out=tmp_path)
    assert "two_of(" in str(result.rule)
    assert "format = 2" in result.rule_file.read_text()
    assert (
        gps.Strategy.load(result.rule_file).rule == gps.Strategy.parse(str(result.rule)).rule == result.rule
    )

    (prices,), module = gps.load_prices(bars), {}
    exec(result.strategy.export("python"), module)
    ours = gps.backtest(result.strategy, prices).equity.position
    assert module["positions"](prices.bars).tolist()[:-1] == (ours[1:] == 1).tolist()

    plugins.ADDED.clear()
    assert "two_of" in gps.Run(tmp_path).report().read_text("utf-8")
    with pytest.raises(gps.InputError, match="Unknown primitive 'two_of'.*--plugin"):
        gps.Strategy.load(result.rule_file)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a: not a, "2 to 4 conditions"),
        (lambda a, b: a + b, "True or False"),
        (lambda a, b: a / b, "ZeroDivision"),
    ],
)
def test_a_broken_primitive_is_bad_input(function, cause):
    function.__name__ = "broken"
    with pytest.raises(gps.InputError, match=cause):
        gps.primitive(function)
