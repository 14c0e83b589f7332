"""Fixed rules on made-up markets, so that no search is needed to tell a fragile lead from a sound one."""

import numpy as np
import pytest

from gp_strategies.market.prices import Prices
from gp_strategies.validation.fills import doubt_fills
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
    ],
)
def test_an_artefact_is_fragile_and_named(artefacts, kind, rule, reason):
    bars = artefacts.artefact_market(getattr(artefacts, kind), 0)
    found, why = judged(bars, rule(bars))
    assert found == "fragile"
    assert reason in why


def test_an_edge_of_one_bar_needs_sound_opens(markets):
    market = markets.planted_market(markets.weak_close, 0)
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


def test_the_unit_of_the_prices_does_not_matter():
    bars = closes_only(trending_bars())
    tiny = bars.assign(**{name: bars[name] * 1e-9 for name in PRICES})
    ours, scaled = (doubt_fills(ledger_of(Prices("X", one, 252), rose(bars))) for one in (bars, tiny))
    assert scaled.sharpe == pytest.approx(ours.sharpe)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("closes", [[5, 6], [5, 5], [5] * 9, [5, 6, 6, 6]])
def test_an_order_with_no_later_price_is_never_filled(closes):
    assert doubt_fills(ledger_of(prices_from(closes, closes), [True] * len(closes))).sharpe == 0
