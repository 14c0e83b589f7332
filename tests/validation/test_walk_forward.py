"""No look-ahead, and one account through the test windows."""

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.market.prices import Prices
from gp_strategies.runs.experiment import plan_tasks
from tests import slow
from tests.made_up import SMALL, random_bars, random_prices, trending_bars

PRESETS = [None, "level-tree", "buy-sell"]
NO_LUCK = {"validation.shuffles": 0}
WALK = NO_LUCK | {
    "validation.train": 300,
    "validation.test": 130,
    "search.population": 60,
    "search.hurdle": -99,
}


def found(result):
    return [(fold.rule, fold.best.fitness, fold.train) for fold in result.folds]


@pytest.mark.parametrize("preset", PRESETS)
def test_changing_the_future_changes_nothing_before_it(preset):
    bars = random_bars(1100)
    real = gps.evolve(bars, preset, settings=WALK)
    cut = pd.Timestamp(real.folds[2].train.end)
    future = random_bars(1100, seed=9)[bars.index > cut]
    other = gps.evolve(
        pd.concat([bars[:cut], future * bars.Close[cut] / future.Open.iloc[0]]), preset, settings=WALK
    )
    assert found(other)[:3] == found(real)[:3]
    assert found(other)[3:] != found(real)[3:]
    pd.testing.assert_frame_equal(other.equity[:cut], real.equity[:cut])


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("columns", [["Open", "High", "Low", "Close"], ["Volume"]])
def test_the_unit_of_prices_and_volumes_changes_no_rule_or_trade(preset, columns):
    bars, settings = random_bars(900), WALK | {"trading.shares": "fractional"}
    one, other = (
        gps.evolve(frame, preset, settings=settings) for frame in (bars, bars.assign(**bars[columns] * 1024))
    )
    assert found(one) == found(other)
    assert one.trades.entry_time.equals(other.trades.entry_time)


@pytest.mark.parametrize("preset", PRESETS)
def test_saved_rules_backtest_to_each_folds_figures(preset, tmp_path):
    prices = random_prices(900)
    result = gps.evolve(prices, preset, settings=WALK | {"levels.window": 30}, out=tmp_path)
    for choice, seen in [
        *((fold, seen) for fold in result.folds for seen in (fold.train, fold.test)),
        (result.latest, result.latest.train),
    ]:
        assert gps.backtest(choice.rule_file, prices, start=seen.start, end=seen.end).strategy == seen
    assert result.latest.train.end == prices.stamp(-1)


def test_the_position_carries_over_and_the_new_rule_decides_at_the_boundary():
    prices = random_prices(900)
    result = gps.evolve(prices, "buy-sell", settings=WALK | {"trading.fee": 0.001})
    decided = [slow.KEEP] * len(prices)
    for fold in result.folds:
        first = prices.times.get_loc(fold.test.start)
        decided[first:] = slow.decisions(fold.rule, prices)[first:]
    first = prices.times.get_loc(result.out_of_sample.start)
    equity, trades, _ = slow.simulate(decided, prices, result.settings.trading, first)
    np.testing.assert_allclose(result.equity.strategy, equity)
    assert result.out_of_sample.trades == len(trades) == len(result.trades)


def test_the_default_holds_on_noise_and_shows_what_it_rejected():
    result = gps.evolve(random_bars(1500), settings=NO_LUCK)
    assert (str(result.rule), result.latest.holds) == ("LONG", True)
    assert result.latest.best.tests > 0
    assert "rejected" in str(result)


def test_the_default_uses_the_latest_twenty_years_unless_given_a_start():
    bars, settings = random_bars(6000), SMALL | NO_LUCK
    recent = gps.evolve(bars, settings=settings)
    assert recent.folds[0].train.start == "2003-12-29"
    assert "latest 20 years" in recent.notes[0]
    assert (
        gps.evolve(bars, settings=settings | {"data.start": "2002-01-01"}).folds[0].train.start
        == "2002-01-01"
    )


@pytest.mark.parametrize(
    "bars",
    [
        random_bars(100),
        random_bars(700)[["Close"]],
        random_bars(240, freq="ME"),
        random_bars(900, freq="5min"),
    ],
)
def test_the_default_adapts_to_short_close_only_monthly_and_intraday_prices(bars):
    result = gps.evolve(bars, settings=NO_LUCK | {"search.population": 50})
    assert len(result.folds) == 5
    assert any("predicates are left out" in note for note in result.notes)


def test_one_rule_for_stocks_with_different_calendars():
    frames = {
        "OLD": trending_bars(seed=1),
        "NEW": trending_bars(seed=2).iloc[600:],
        "ODD": trending_bars(seed=3).iloc[np.arange(900) % 9 > 0],
    }
    result = gps.evolve(frames, together=True, settings=SMALL | {"validation.shuffles": 19}, jobs=1)
    assert (result.symbol, result.verdict) == ("portfolio", "edge")
    assert (
        [stock.symbol for stock in result.stocks]
        == [signal.symbol for signal in result.signals]
        == list(frames)
    )
    assert result.stocks[1].out_of_sample.start > result.stocks[0].out_of_sample.start
    assert sum(stock.out_of_sample.trades for stock in result.stocks) == result.out_of_sample.trades


def test_stocks_of_different_bar_sizes_are_not_evolved_together():
    with pytest.raises(gps.InputError, match="one bar size"):
        gps.evolve([random_prices(300), Prices("W", random_bars(300, freq="W"), 52)], together=True)


def test_weekly_bars_stamped_on_different_days_are_not_evolved_together():
    with pytest.raises(gps.InputError, match="same days"):
        gps.evolve({"A": random_bars(300, freq="W-MON"), "B": random_bars(300, freq="W-FRI")}, together=True)


def test_a_portfolio_survives_years_with_no_stock_and_a_stock_with_no_bars():
    frames = {
        "A": random_bars(700),
        "B": random_bars(700, start="2006-12-20"),
        "C": random_bars(50, start="1990-01-01"),
    }
    settings = (
        SMALL | NO_LUCK | {"validation.train": "1y", "validation.test": "1y", "data.start": "2000-01-01"}
    )
    result = gps.evolve(frames, together=True, settings=settings)
    assert ([stock.symbol for stock in result.stocks], [signal.symbol for signal in result.signals]) == (
        ["A", "B"],
        ["B"],
    )
    assert all(part in " ".join(result.notes) for part in ("C has no bars", "Dates are missing"))


def test_with_given_windows_more_bars_change_no_earlier_rule():
    bars = random_bars(2100)
    short, long = (gps.evolve(frame, settings=WALK) for frame in (bars.iloc[:900], bars))
    assert found(short)[:2] == found(long)[:2]


def test_a_saved_rule_keeps_the_splits_that_it_was_scored_with():
    bars = random_bars(400)
    bars.iloc[:100, :4] *= 1.5
    result = gps.evolve(bars, "buy-sell", settings={"data.splits": {str(bars.index[100].date()): 1.5}})
    (fold,) = result.folds
    strategy = gps.Strategy(fold.rule, result.strategy.scored_with)
    assert gps.backtest(strategy, bars, start=fold.train.start, end=fold.train.end).strategy == fold.train
    with pytest.raises(gps.InputError, match="loaded with other"):
        gps.backtest(strategy, gps.load_prices(bars))


def test_the_search_holds_if_no_rule_trades_enough():
    result = gps.evolve(random_bars(400), "buy-sell", settings={"search.min_trades": 9999})
    assert (str(result.rule), result.out_of_sample) == ("LONG", result.buy_and_hold)
    assert "min_trades" in result.notes[0]
    assert "none had enough trades" in str(result)


def test_a_printed_rule_can_be_given_back():
    result = gps.evolve(bars := random_bars(400), "buy-sell")
    assert gps.backtest(str(result.rule), bars).strategy == gps.backtest(result.rule, bars).strategy


def gapping_frames():
    frames = {symbol: random_bars(700, seed) for seed, symbol in enumerate(["A", "B.X", "CLEAN"])}
    frames["A"].iloc[:400, :4] *= 2
    frames["B.X"].iloc[:500, :4] *= 3.5
    return frames


def test_all_gaps_come_in_one_message_and_stop_no_other_stock():
    tasks, [message] = plan_tasks(gps.Experiment(gapping_frames(), settings=SMALL, seeds=[0, 1]))
    assert [task.symbol for task in tasks] == ["CLEAN", "CLEAN"]
    assert message.count("A gaps by") == message.count("B.X gaps by") == 1
    with pytest.raises(gps.InputError) as caught:
        gps.evolve(gapping_frames(), together=True, settings=SMALL)
    assert str(caught.value) == message


def test_a_portfolios_gap_is_refused_before_its_indicators_are_computed():
    computed = []

    @gps.indicator
    def counted(bars):
        computed.append(len(bars))
        return bars.Close

    frames = {f"S{seed}": random_bars(700, seed) for seed in range(6)}
    frames["S3"].iloc[500:, :4] /= 2
    with pytest.raises(gps.InputError, match="S3 gaps by"):
        gps.study(frames, settings={"sizing.together": True, "search.pool": ["COUNTED > SMA(50)"]})
    assert computed == [700]


def test_a_portfolios_gap_in_the_warm_up_stops_nothing():
    frames = {f"S{seed}": random_bars(700, seed) for seed in range(3)}
    frames["S1"].iloc[49:, :4] /= 2
    settings = {"sizing.together": True, "search.pool": ["Close > SMA(50)"]}
    assert gps.study(frames, settings=settings).plan.folds[0][0][0] == 49
    with pytest.raises(gps.InputError, match="S1 gaps by"):
        gps.study(frames, settings=settings | {"search.pool": ["Close > SMA(49)"]})


def test_one_setting_leaves_out_every_large_gap_of_a_portfolio():
    result = gps.evolve(gapping_frames(), together=True, settings=SMALL | NO_LUCK | {"data.gaps": "skip"})
    assert sum("Skipped 1 overnight gap" in note for note in result.notes) == 2
    assert all(stock.buy_and_hold.max_drawdown_pct < 50 for stock in result.stocks)


@pytest.mark.parametrize("bar", [500, 699])
def test_a_bad_tick_gives_the_result_of_the_file_without_its_bar(bar):
    bars = random_bars(700)
    clean = gps.evolve(bars.drop(bars.index[bar]), settings=SMALL | NO_LUCK)
    bars.iloc[bar, 3] = 0.01
    dirty = gps.evolve(bars, settings=SMALL | NO_LUCK)
    assert (dirty.out_of_sample, dirty.buy_and_hold) == (clean.out_of_sample, clean.buy_and_hold)
    assert any("bad tick" in note and str(bars.index[bar].date()) in note for note in dirty.notes)
