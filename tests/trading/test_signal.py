import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from tests.made_up import SMALL, prices_from, random_bars, random_prices, rules

BAND = "LONG if Close < 95 else CLOSE_LONG if Close > 105 else HOLD"


@pytest.mark.parametrize(
    ("closes", "holds", "position", "action"),
    [
        ([100, 94], None, "LONG", "BUY"),
        ([94, 100], None, "LONG", "HOLD"),
        ([94, 100], "flat", "LONG", "BUY"),
        ([94, 106], None, "FLAT", "SELL"),
        ([94, 106], "flat", "FLAT", "HOLD"),
        ([106, 100], None, "FLAT", "HOLD"),
        ([106, 100], "long", "FLAT", "SELL"),
    ],
)
def test_the_action_is_the_step_from_what_is_held(closes, holds, position, action):
    signal = gps.signal(BAND, prices_from(closes, closes), position=holds)
    assert (signal.time, signal.position, signal.action) == ("2020-01-07", position, action)


def test_the_reason_names_only_the_tests_on_the_path_with_their_values():
    assert (
        gps.signal(BAND, prices_from([100, 94], [100, 94])).why
        == "Close < 95: yes (Close = 94). So the rule says enter."
    )


@settings(max_examples=40)
@given(rules(), st.integers(60, 130))
def test_todays_signal_is_tomorrows_position(rule, bars):
    strategy, prices = gps.Strategy(rule, {"levels": {"window": 10}}), random_prices(bars + 1)
    today = gps.signal(strategy, prices.between(0, bars - 1))
    assert (today.position == "LONG") == gps.backtest(strategy, prices).equity.position.iloc[-1]


def test_a_rule_that_is_not_defined_yet_gives_no_signal():
    with pytest.raises(gps.InputError, match=r"SMA\(200\)` is never defined on TEST, which has 50 bars"):
        gps.signal("LONG if Close > SMA(200) else CLOSE_LONG", random_prices(50))


def test_a_signal_does_not_turn_on_the_replays_cash():
    prices, dear = prices_from([94, 94, 100], [94, 94, 100]), {"trading": {"cash": 1, "shares": "whole"}}
    assert gps.signal(BAND, prices, position="long", settings=dear).action == "HOLD"


def test_only_a_missed_split_in_the_years_in_use_stops_a_signal():
    bars = random_bars(6000)
    bars.iloc[:100, :4] *= 2
    assert gps.signal("LONG", bars).position == "LONG"
    with pytest.raises(gps.InputError, match="like a 2:1 split"):
        gps.signal("LONG", bars.iloc[:2000])


@pytest.mark.parametrize(("held", "position"), [("long", "LONG"), ("flat", "FLAT"), (None, "FLAT")])
def test_a_rule_that_has_only_said_keep_leaves_the_position_alone(held, position):
    signal = gps.signal(BAND, prices_from([100, 101], [100, 101]), position=held)
    assert (signal.position, signal.action, signal.abstains) == (position, "HOLD", True)


def test_an_order_from_an_earlier_decision_gives_its_date():
    signal = gps.signal(BAND, prices_from([100, 106, 100], [100, 106, 100]), position="long")
    assert signal.action == "SELL"
    assert signal.why.endswith("Its latest decision, on 2020-01-07, was to leave.")


def test_an_order_that_waits_through_a_halt_is_still_given():
    bars = prices_from([100, 100, 94], [100, 94, 94]).bars.assign(Volume=[5, 5, 0])
    assert gps.signal(BAND, bars).action == "BUY"


def test_an_old_last_bar_is_named_unless_the_user_chose_it():
    old = random_bars(50)
    fresh = old.set_axis(pd.bdate_range(end=pd.Timestamp.now().normalize(), periods=50))
    assert "days old" in gps.signal("LONG", old).warnings[0]
    assert gps.signal("LONG", fresh).warnings == []
    assert gps.signal("LONG", old, settings={"data.end": "2001-02-01"}).warnings == []


def test_a_last_bar_after_a_gap_like_a_split_is_named():
    bars = random_bars(50)
    bars.iloc[-1, :4] = bars.Close.iloc[-2] / 1.5
    assert "split" in gps.signal("LONG", bars).warnings[0]


def test_a_suspect_last_bar_gives_no_order():
    bars = prices_from([100, 100, 100, 100], [100, 101, 100, 1]).bars
    assert gps.backtest("LONG", bars, settings={"trading.fee": 0}).strategy.final_equity == 10_000
    signal = gps.signal(BAND, bars, position="flat")
    assert (signal.action, signal.abstains) == ("HOLD", True)


def test_a_search_gives_no_order_from_a_suspect_last_bar_either():
    bars = random_bars(400)
    bars.iloc[-1, :4] /= 100
    (signal,) = gps.evolve(bars, "buy-sell", settings=SMALL).signals
    assert (signal.time, signal.abstains) == (str(bars.index[-1].date()), True)
