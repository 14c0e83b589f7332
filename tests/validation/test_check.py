"""`check` judges a given rule, allowing for the variants and ideas that were tried."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import gp_strategies as gps
from gp_strategies.rules.variants import variants_in
from tests.made_up import bouncing_bars, exit_plans, random_bars, rules, trending_bars, write_prices

TREND = "LONG if Close > SMA(10) else FLAT"
DIP = "LONG if RSI([2, 3]) < [20, 30] and Close > SMA([5, 20]) else HOLD"
FEW, NONE = {"validation.shuffles": 39}, {"validation.shuffles": 0}


def texts(table):
    return list(map(str, variants_in(table)))


def test_lists_give_every_combination_in_every_kind_of_rule():
    assert texts({"rule": "LONG if Close[[1, 2]] > [SMA(5), Open[1]] else FLAT"}) == [
        f"LONG if Close[{lag}] > {value} else FLAT" for value in ("SMA(5)", "Open[1]") for lag in (1, 2)
    ]
    assert texts({"buy": "RSI(2) < [10, 20]", "sell": "RSI(2) > 70"}) == [
        f"buy: RSI(2) < {level}; sell: RSI(2) > 70" for level in (10, 20)
    ]
    assert len(texts({"rules": ["[LONG, SHORT]", "buy: ROC([1, 2]) > 0; sell: False"]})) == 4
    assert texts({"rule": 'LONG if COLUMN("a|[1, 2]") > [0, 0] else FLAT'}) == [
        'LONG if COLUMN("a|[1, 2]") > 0 else FLAT'
    ]


@pytest.mark.parametrize(
    ("rule", "options", "cause"),
    [
        ("LONG if RSI([]) < 5 else FLAT", {}, "empty list"),
        (f"LONG if RSI({[*range(1, 200)]}) < {[*range(99)]} else FLAT", {}, "over the limit"),
        (f"{TREND}; stop: [2, 3]", {}, "has a unit"),
        ("LONG if SMA(900) > 0 else FLAT", {}, "never defined"),
        ("SHORT if Close < SMA([5, 900]) else FLAT", {}, "never defined"),
        (f"{TREND}; stop: [2, 3]%", {}, r"list of exits is written as \[2%, 3%\]"),
        (f"{TREND}; bars: [3, 5", {}, "list of exits"),
        (f"{TREND}; bars: []", {}, "list of exits"),
        (f"{TREND}; bars: [0, 3]", {}, "^exits.bars"),
        (f"{TREND}; bars: 3; bars: 9", {}, "twice"),
        ("LONG if " + " or ".join(["Close > [1, 2]"] * 70) + " else FLAT", {}, "over the limit"),
        (TREND, {"seed": -1}, "from 0 up"),
        (TREND, {"tried": 0}, "from 1 to"),
        (TREND, {"tried": 50, "settings": FEW}, "can never reach 0.05"),
        (TREND, {"settings": {"data.start": "2002-02-20"}}, "a verdict needs 30"),
    ],
)
def test_mistakes_are_named(rule, options, cause):
    with pytest.raises(gps.InputError, match=cause):
        gps.check(rule, random_bars(300), **options)


def test_each_variant_and_neighbour_has_its_own_backtests_sharpe_ratio():
    bars = random_bars(500)
    result = gps.check(f"{DIP}; bars: [2, 5]; stop: [none, 1%]", bars, settings=NONE)
    assert len(result.variants) == 32
    assert result.strategy.sharpe == pytest.approx(max(one.sharpe for one in result.variants))
    for one in [*result.variants, *result.neighbours]:
        assert one.sharpe == pytest.approx(
            gps.backtest(one.rule, bars, start=result.strategy.start).strategy.sharpe, abs=1e-9
        ), one.rule
    assert (result.verdict, result.p_value) == (None, None)


@settings(max_examples=25)
@given(rules(both_sides=True), exit_plans)
def test_any_rule_is_scored_as_its_backtest(rule, exits):
    changes = NONE | {"levels.window": 20, "exits": exits.given | {"daily": False}}
    result = gps.check(rule, random_bars(200), settings=changes)
    assert result.variants[0].sharpe == pytest.approx(result.strategy.sharpe, abs=1e-9)


def test_lists_of_exits_may_be_settings_and_a_single_setting_replaces_a_list():
    bars = random_bars(300)
    assert len(gps.check(TREND, bars, settings=NONE | {"exits.bars": [2, 3, 4]}).variants) == 3
    (only,) = gps.check(f"{TREND}; bars: [2, 3]", bars, settings=NONE | {"exits.bars": 7}).variants
    assert only.rule == f"{TREND}; bars: 7"


def test_a_true_edge_passes_until_too_many_ideas_were_tried():
    one = gps.check(TREND, trending_bars(), settings=FEW)
    assert (one.verdict, one.p_value) == ("edge", 1 / 40)
    assert gps.check(TREND, trending_bars(), settings=FEW, tried=2).p_value == 2 / 40
    weak = [
        gps.check(TREND, random_bars(900, 3), settings={"validation.shuffles": 99}, tried=n) for n in (1, 3)
    ]
    assert weak[1].p_value == min(3 * weak[0].p_value, 1)


def test_the_choice_among_variants_is_made_again_on_each_shuffle():
    bars = random_bars(600, 5)
    many = gps.check(f"{DIP}; bars: [2, 5]", bars, settings=FEW)
    alone = gps.check(many.variants[0].rule, bars, settings=FEW | {"data.start": many.strategy.start})
    pairs = list(zip(many.shuffled_sharpes, alone.shuffled_sharpes))
    assert all(best >= own - 1e-9 for best, own in pairs)
    assert any(best > own + 0.1 for best, own in pairs)
    assert many.p_value > alone.p_value


def test_a_bounce_is_fragile():
    assert gps.check("LONG if ROC(1) < 0 else FLAT", bouncing_bars(), settings=FEW).verdict == "fragile"


@pytest.mark.parametrize("rule", ["LONG", "FLAT", "LONG if RSI(2) < 0 else FLAT"])
def test_a_rule_that_times_nothing_has_p_1(rule):
    result = gps.check(rule, trending_bars())
    assert (result.verdict, result.p_value, result.shuffled_sharpes) == ("no evidence", 1, [])


def test_neighbours_step_each_period_threshold_level_and_exit_but_no_lag():
    rule = "LONG if Close > HIGHEST(20)[1] and WEEKDAY < 4 and RSI(1) is VeryHigh else HOLD; stop: 2 ATR(10)"
    result = gps.check(rule, random_bars(600), settings=NONE)
    assert {(one.moved, one.to) for one in result.neighbours} == {
        *[("Close > HIGHEST({20})[1]", to) for to in ("16", "24")],
        *[("WEEKDAY < {4}", to) for to in ("3", "5")],
        ("RSI({1}) is VeryHigh", "2"),
        ("RSI(1) is {VeryHigh}", "High"),
        *[("stop: {2} ATR(10)", to) for to in ("1.6", "2.4")],
        *[("stop: 2 ATR({10})", to) for to in ("8", "12")],
    }


def test_a_peak_is_said_in_words_and_a_plateau_is_not():
    bars = random_bars(900)
    bars[["Open", "High", "Low", "Close"]] *= np.exp(0.01 * (bars.index.weekday == 3).cumsum())[:, None]
    assert (
        "peak among poor" in gps.check("LONG if WEEKDAY == 2 else FLAT", bars, settings=NONE).neighbours_text
    )
    assert not gps.check(TREND, trending_bars(), settings=NONE).is_peak


def test_a_predicate_that_changes_nothing_adds_nothing_and_the_years_compound_to_the_whole():
    result = gps.check("LONG if Close > SMA(10) and Close > 0 else FLAT", trending_bars(), settings=NONE)
    useful, idle = result.parts
    assert useful.adds > 1
    assert idle.adds == pytest.approx(0)
    growth = np.prod([1 + year.return_pct / 100 for year in result.years])
    assert growth == pytest.approx(1 + result.strategy.return_pct / 100)
    at_death = gps.backtest(
        result.rule,
        trending_bars(),
        start=result.strategy.start,
        settings={"trading.fee": result.break_even_fee},
    )
    assert at_death.strategy.sharpe == pytest.approx(at_death.buy_and_hold.sharpe, abs=1e-3)


def test_an_evolved_rule_is_judged_only_after_its_training():
    bars = trending_bars()
    saved = gps.Strategy(
        gps.Strategy.parse(TREND).rule, {}, {"trained_from": "2001-01-01", "trained_to": "2003-01-01"}
    )
    for start in (None, "2002-01-01"):
        assert gps.check(saved, bars, settings=NONE | {"data.start": start}).strategy.start == "2003-01-01"
    assert gps.check(saved, bars, settings=NONE | {"data.start": "2003-06-02"}).strategy.start == "2003-06-02"
    with pytest.raises(gps.InputError, match="only later bars can judge it. There are 0"):
        gps.check(saved, bars[:"2003-01-01"])


def test_a_portfolio_is_flipped_and_its_variants_raise_the_bar():
    rule = "LONG if Close > SMA([10, 20, 150]) else SHORT"
    trends = gps.check(rule, {f"S{n}": trending_bars(500, n) for n in range(3)}, together=True)
    assert (trends.verdict, trends.is_flipped, len(trends.shuffled_sharpes)) == ("edge", True, 999)
    noise = {f"S{n}": random_bars(500, n) for n in range(3)}
    many = gps.check(rule, noise, together=True)
    assert (
        many.p_value
        > gps.check(
            many.variants[0].rule, noise, together=True, settings={"data.start": many.strategy.start}
        ).p_value
    )


def test_workers_change_nothing(monkeypatch):
    monkeypatch.setattr("gp_strategies.parallel.backends.SECONDS_WORTH_A_POOL", 0.0)

    @gps.indicator
    def my_change(bars):
        return bars.Close.diff(5)

    rule = "LONG if my_change > 0 else FLAT"
    one, two = (
        gps.check(rule, trending_bars(300), settings={"validation.shuffles": 59}, jobs=n) for n in (1, 2)
    )
    assert one.shuffled_sharpes == two.shuffled_sharpes


def test_the_command_reads_lists_from_a_file_and_writes_every_view(command, tmp_path):
    write_prices(tmp_path, "prices")
    (tmp_path / "idea.toml").write_text(f'format = 2\nrule = "{DIP}"\n[exits]\nbars = [2, 5]\n')
    found = command("check", "idea.toml", "prices.csv", "--tried", 2, "--json").json
    assert found["variants"][0]["sharpe"] == pytest.approx(found["strategy"]["sharpe"])
    assert (len(found["variants"]), found["verdict"]) == (16, "no evidence")
    assert {"buy_and_hold", "p_value", "neighbours", "trades", "verdict_text"} <= set(found)
    shown = command("check", "idea.toml", "prices.csv", "--report", "idea.html")
    assert "The best of 16 variants" in shown.out
    assert "Neighbours" in (tmp_path / "idea.html").read_text("utf-8")


def test_sitting_out_a_crash_while_warming_up_is_no_edge():
    bars = random_bars(900)
    bars[["Open", "High", "Low", "Close"]] *= np.exp(np.where(np.arange(900) < 300, -0.004, 0.001).cumsum())[
        :, None
    ]
    result = gps.check("LONG if SMA(300) > 0 else FLAT", bars)
    assert (result.p_value, result.strategy.start) == (1, str(bars.index[299].date()))


def test_a_quiet_hours_fees_are_not_mistaken_for_skill():
    """The night's gap is most of the volatility.

    A shuffle that moved it would change what fees cost in Sharpe.
    """
    clock = pd.to_timedelta(np.arange(9, 16), "h")
    times = pd.DatetimeIndex(
        [day + hour for day in pd.bdate_range("2021-01-04", periods=200) for hour in clock]
    )
    passes = 0
    for seed in range(12):
        gaps, bodies = np.random.default_rng(seed).normal(0, [[0.015], [0.002]], (2, len(times)))
        closes = 100 * np.exp(np.cumsum(gaps * (times.hour == 9) + bodies))
        bars = pd.DataFrame({"Open": closes / np.exp(bodies), "Close": closes}, times)
        bars = bars.assign(High=1.001 * bars.max(axis=1), Low=0.999 * bars.min(axis=1))
        passes += (
            gps.check("LONG if HOUR == 14 else FLAT", bars, settings={"validation.shuffles": 19}).p_value
            <= 0.05
        )
    assert passes <= 2


def test_no_threshold_steps_outside_its_values():
    result = gps.check("LONG if RSI(2) < 3 else FLAT", random_bars(600), settings=NONE)
    assert [one.direction for one in result.neighbours if one.moved.endswith("{3}")] == [1]
