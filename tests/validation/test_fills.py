"""Fixed rules on made-up markets, so that no search is needed to tell a fragile lead from a sound one."""

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.market.prices import Prices
from gp_strategies.validation.fills import LOCKED, Moves, doubt_fills
from gp_strategies.validation.verdict import verdict
from tests.made_up import ledger_of, prices_from, random_bars, trending_bars

PRICES = ["Open", "High", "Low", "Close"]


def judged(bars, long):
    prices = Prices("X", bars, 252)
    ours, doubt = ledger_of(prices, long), doubt_fills(ledger_of(prices, long))
    return verdict(0.01, ours.sharpe, ledger_of(prices, bars.Close > 0).sharpe, doubt), doubt and doubt.reason


def closes_only(bars):
    return bars.assign(Open=bars.Close, High=bars.Close, Low=bars.Close)


def rose(bars):
    return bars.Close.diff() > 0


def fell(bars):
    return bars.Close.diff() < 0


def below_usual(bars):
    return bars.Close < bars.Close.rolling(10).median()


def rose_for_days(bars):
    return bars.Close.diff(3) > 0


def not_about_to_pay(bars):
    """Out for the last week or two before a payout, timed by the one before."""
    paid = bars.Close.diff() < -0.003
    since = paid.groupby(paid.cumsum()).cumcount()
    return since < since.quantile(0.6)


@pytest.mark.parametrize(
    ("kind", "rule", "reason"),
    [
        ("bounce", fell, "bid and an ask"),
        ("bounce_with_drawn_range", fell, "bid and an ask"),
        ("bounce_with_repeated_opens", fell, "repeat the close"),
        ("penny_stock", fell, "bid and an ask"),
        ("lagging_index", rose, "catch up late"),
        ("lagging_index_with_repeated_opens", rose, "repeat the close"),
        ("thin_trading_without_volume", rose, "repeat the close"),
        ("appraised_fund", rose, "single price"),
        ("interpolated_prices", rose, "single price"),
        ("averaged_prices", rose, "catch up late"),
        ("limit_days", rose, "catch up late"),
        ("slowly_lagging_index", rose_for_days, "catch up late"),
        ("misquoted_runs", below_usual, "undone by later ones"),
        ("unadjusted_payouts", not_about_to_pay, "undone by later ones"),
        ("swapped_dates", below_usual, "undone by later ones"),
        ("slow_bounce", below_usual, "undone by later ones"),
    ],
)
def test_an_artefact_is_fragile_and_named(artefacts, kind, rule, reason):
    bars = artefacts.artefact_market(getattr(artefacts, kind), 0)
    found, why = judged(bars, rule(bars))
    assert found == "fragile"
    assert reason in why


def test_an_edge_of_one_bar_needs_sound_opens(markets, families):
    market = markets.planted_market(families.weak_close, 0)
    assert judged(market.bars, market.long) == ("edge", None)
    assert judged(market.bars.assign(Volume=0.0), market.long) == ("edge", None)
    stale = market.bars.assign(Open=market.bars.Close.shift().bfill())
    assert judged(stale, market.long) == ("fragile", "the opens only repeat the close before")
    untraded = market.bars.assign(Volume=np.arange(len(stale)) < 10.0).astype(float)
    assert judged(untraded, market.long) == ("fragile", "the bars have no volume")


def test_a_slow_edge_survives_doubtful_fills():
    bars = closes_only(trending_bars())
    assert judged(bars, bars.Close > bars.Close.rolling(8).mean()) == ("edge", "the bars have a single price")


def test_only_the_doubtful_fills_wait_and_for_a_new_price():
    bars = random_bars(3000)
    bars.iloc[101:104, :4] = bars.Close.iloc[100]
    prices, bar = Prices("X", bars, 252), np.arange(len(bars))
    doubt = doubt_fills(ledger_of(prices, (bar >= 100) & (bar < 200)))
    # The close first moves on bar 104, so the entry fills at the open of bar 105.
    assert (doubt.fills_pct, doubt.sharpe) == (50, ledger_of(prices, (bar >= 104) & (bar < 200)).sharpe)


def test_a_doubtful_fill_waits_while_a_slow_lag_lasts():
    bars = random_bars(3000)
    # Part of each move is spread over the next 5 bars, though the correlation's powers fade in 3.
    late = np.log(bars.Close).rolling(6, min_periods=1).mean()
    bars = closes_only(bars.assign(Close=bars.Close**0.3 * np.exp(0.7 * late)))
    assert 5 < Moves(Prices("X", bars, 252)).after_fading(np.array([100]))[0] - 100 <= 7


def test_a_doubtful_fill_waits_out_a_run_of_locked_bars():
    bars = random_bars(3000)
    bars.iloc[101:106] = closes_only(bars).iloc[101:106]
    moves = Moves(Prices("X", bars, 252))
    assert moves.after_fading(np.array([101, 106])).tolist() == [106, 107]
    assert (np.flatnonzero(moves.locked_gaps) + 1).tolist() == [*range(101, 107)]


def test_a_stop_inside_a_bar_is_not_doubted_for_that_bars_open():
    bars = random_bars(3000)
    bars.iloc[200:, :4] *= 0.5
    high = bars.Close.iloc[199] * 1.001
    bars.iloc[200, :2] = high
    rule = f"LONG if Close == {bars.Close.iloc[197]} else HOLD; stop: 20%"
    checked = gps.check(rule, bars, settings={"validation.shuffles": 0})
    assert (checked.trades.reason.tolist(), checked.trades.exit_time[0]) == (["stop"], bars.index[200])
    assert checked.doubt is None


def test_timing_locked_bars_pays_nothing():
    bars = random_bars(3000)
    day = np.arange(len(bars)) % 150
    # Five days limit up, and much later five limit down. The rule is in place long before either.
    limits = 0.06 * ((day // 5 == 10).astype(int) - (day // 5 == 25))
    bars[PRICES] = bars[PRICES].mul(np.exp(limits.cumsum()), axis="index")
    bars[limits != 0] = closes_only(bars)[limits != 0]
    assert judged(bars, day < 52)[0] == "fragile"


@pytest.mark.parametrize("untraded_bars", [0, 1])
def test_a_lead_made_of_locks_is_fragile_whether_or_not_a_fill_is_doubtful(untraded_bars):
    bars = random_bars(3000)
    starts = 10 * np.random.default_rng(0).choice(np.arange(1, 299), 50, replace=False)
    is_locked = np.isin(np.arange(len(bars)), starts[:, None] + [0, 1])
    bars[PRICES] = bars[PRICES].mul(np.exp((0.03 * is_locked - 0.001).cumsum()), axis="index")
    bars[is_locked] = closes_only(bars)[is_locked]
    bars.loc[bars.index[starts[:untraded_bars] - 1], "Volume"] = 0
    long = np.isin(np.arange(len(bars)), starts[:, None] + [-2, -1, 0, 1])
    assert judged(bars, long) == ("fragile", LOCKED)
    assert doubt_fills(ledger_of(Prices("X", bars, 252), long)).fills_pct == untraded_bars


def test_a_sound_edge_survives_a_few_locks(markets, families):
    market = markets.planted_market(families.trend, 0)
    is_locked = np.arange(len(market.bars)) % 200 == 100
    market.bars[is_locked] = closes_only(market.bars)[is_locked]
    assert judged(market.bars, market.long)[0] == "edge"


def test_a_lag_too_thin_to_show_in_one_bar_is_doubted(artefacts):
    bars = artefacts.artefact_market(artefacts.slowly_lagging_index, 1012).iloc[1260:]
    assert Moves(Prices("X", bars, 252)).correlation < 0.18
    found, why = judged(bars, rose_for_days(bars))
    assert found == "fragile"
    assert "catch up late" in why


@pytest.mark.parametrize("factor", [0.75, 1.25])
def test_misquotes_pay_nothing_whichever_way_they_err(factor):
    bars = random_bars(3000)
    day = np.arange(len(bars)) % 45
    bars.loc[day < 3, PRICES] *= factor
    # In for the rise and out for the fall, even if every order waits a bar.
    long = day < 20 if factor < 1 else day > 20
    found, why = judged(bars, long)
    assert found == "fragile"
    assert "undone by later ones" in why


def test_a_slow_edge_survives_gaps_that_are_undone(markets, families):
    market = markets.planted_market(families.trend, 0)
    market.bars.loc[np.arange(len(market.bars)) % 10 < 3, PRICES] *= 0.97
    found, why = judged(market.bars, market.long)
    assert found == "edge"
    assert "undone by later ones" in why


def test_true_mean_reversion_is_not_doubted(markets, families):
    market = markets.planted_market(families.swing_with_memory, 0)
    assert judged(market.bars, market.long) == ("edge", None)


@pytest.mark.parametrize("bar", [1, 1500, 2999])
def test_a_crash_that_lasts_is_not_doubted(bar):
    bars = random_bars(3000)
    bars.iloc[bar:, :4] *= 0.4
    assert doubt_fills(ledger_of(Prices("X", bars, 252), rose(bars))) is None


def test_the_unit_of_the_prices_does_not_matter():
    bars = closes_only(trending_bars())
    tiny = bars.assign(**{name: bars[name] * 1e-9 for name in PRICES})
    ours, scaled = (doubt_fills(ledger_of(Prices("X", one, 252), rose(bars))) for one in (bars, tiny))
    assert scaled.sharpe == pytest.approx(ours.sharpe)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("closes", [[5, 6], [5, 5], [5] * 9, [5, 6, 6, 6]])
def test_an_order_with_no_later_price_is_never_filled(closes):
    assert doubt_fills(ledger_of(prices_from(closes, closes), [True] * len(closes))).sharpe == 0


@pytest.mark.parametrize("days_after_the_sale", [-1, 0, 12])
def test_a_delisting_does_not_make_a_slow_lead_fragile(days_after_the_sale):
    rng, dates = np.random.default_rng(1), pd.bdate_range("2000-01-03", periods=5000, name="Date")
    moves = np.repeat(rng.normal(0.0006, 0.0022, (20, 6)), 250, 0) + rng.normal(0, 0.015, (5000, 6))
    closes = pd.DataFrame(50 * np.exp(moves.cumsum(0)), dates, list("ABDEFG"))
    rule = "LONG if RANK(ROC(60)) == 1 else FLAT"
    settings = {"sizing": {"together": True, "divide": "held", "rebalance": "month", "band": 0}}
    trades = gps.backtest(rule, closes, settings=settings).trades
    sale = trades[trades.exit_time > dates[300]].iloc[0]
    closes.loc[dates > sale.exit_time + pd.Timedelta(days=days_after_the_sale), sale.symbol] = np.nan
    checked = gps.check(rule, closes, settings=settings)
    assert checked.verdict == "edge"
    assert checked.doubt.sharpe == pytest.approx(checked.strategy.sharpe, abs=0.15)


def test_a_ruin_while_a_held_symbol_is_on_holiday_is_judged():
    closes = pd.DataFrame({"AA": random_bars(300, 1).Close, "BB": random_bars(300, 2).Close})
    closes.iloc[-5:, 0] *= 1.7 ** np.arange(1, 6)
    closes.iloc[-8:, 1] = np.nan
    checked = gps.check("SHORT", closes, settings={"sizing": {"together": True, "rebalance": "month"}})
    assert (checked.strategy.final_equity, checked.verdict) == (0, "no evidence")
