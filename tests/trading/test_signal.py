import gc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.features.features import Features
from tests.made_up import SMALL, exit_plans, prices_from, random_bars, random_prices, rules, sizings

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
        == "Close < 95: yes (Close = 94). So the rule says be long."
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


def test_a_recent_gap_like_a_3_for_2_split_is_named_until_it_is_old_or_accepted():
    bars = random_bars(200)
    bars.iloc[100:, :4] /= 1.5
    day = str(bars.index[100].date())

    def warnings(count, **changes):
        return gps.signal("LONG", bars.iloc[:count], settings={"data": changes}).warnings[:-1]

    (warning,) = warnings(130)
    assert f"on {day} looks like a 3:2 split" in warning
    assert warnings(200) == warnings(130, splits={day: 1}) == warnings(130, splits={day: 1.5}) == []


@pytest.mark.parametrize(("days_ahead", "abstains"), [(5, False), (3650, True)])
def test_a_last_bar_in_the_future_is_named(days_ahead, abstains):
    times = pd.date_range(end=pd.Timestamp.now().normalize(), periods=49)
    ahead = times[-1] + pd.Timedelta(days=days_ahead)
    signal = gps.signal("LONG", random_bars(50).set_axis([*times, ahead]), position="flat")
    assert signal.warnings == [f"The last bar is dated {ahead.date()}, which is in the future."]
    assert (signal.abstains, signal.action) == (abstains, "HOLD" if abstains else "BUY")


BOTH = "LONG if Close < 95 else SHORT if Close > 105 else FLAT if Close == 100 else HOLD"


def signal_on(closes, rule=BOTH, position=None, **tables):
    return gps.signal(rule, prices_from(closes, closes), position=position, settings=tables)


@pytest.mark.parametrize(
    ("closes", "holds", "position", "action", "weight"),
    [
        ([100, 106], None, "SHORT", "SHORT", -1),
        ([106, 101], None, "SHORT", "HOLD", -1),
        ([106, 100], None, "FLAT", "COVER", 0),
        ([94, 106], None, "SHORT", "SHORT", -1),
        ([106, 94], None, "LONG", "BUY", 1),
        ([100, 106], "short", "SHORT", "HOLD", -1),
        ([106, 101], "long", "SHORT", "SHORT", -1),
        ([94, 101], "short", "LONG", "BUY", 1),
        ([101, 100], "short", "FLAT", "COVER", 0),
        ([101, 102], "short", "SHORT", "HOLD", None),
    ],
)
def test_shorts_and_reversals(closes, holds, position, action, weight):
    signal = signal_on(closes, position=holds)
    assert (signal.position, signal.action, signal.weight) == (position, action, weight)


def test_a_rule_that_only_leaves_longs_says_nothing_to_a_short():
    assert signal_on([100, 106], BAND, "short").abstains


def test_the_weight_follows_the_sizing_and_the_committee():
    assert signal_on([100, 106], sizing={"size": 0.5}).weight == -0.5
    assert signal_on([100, 106], sizing={"size": 3, "leverage": 2}).weight == -2
    committee = gps.Strategy.parse(["LONG", BOTH, BAND, "LONG if Close > 0 else FLAT"])
    assert signal_on([100, 106], committee).weight == 0.25
    bars = random_bars(100)
    yearly = bars.Close.pct_change().tail(60).std() * np.sqrt(252)
    aimed = gps.signal("SHORT", bars, settings={"sizing.volatility": 0.1})
    assert aimed.weight == pytest.approx(-0.1 / yearly, rel=0.02)


@pytest.mark.parametrize(
    ("closes", "exits", "levels"),
    [
        ([100, 94], {"stop": "5%", "target": "10%"}, ("5%", "10%", 4.7, 9.4)),
        ([100, 94], {"stop": "5%", "trailing": "2%"}, ("2%", None, 1.88, None)),
        ([94, 96, 98], {"stop": "5%", "target": "10%"}, (91.2, 105.6, 6.8, 7.6)),
        ([94, 96, 104, 103], {"stop": "5%", "trailing": "10%"}, (93.6, None, 9.4, None)),
        ([106, 104, 102], {"stop": "5%", "target": "10%"}, (109.2, 93.6, 7.2, 8.4)),
        ([94, 96, 106], {"stop": "5%"}, ("5%", None, 5.3, None)),
        ([94, 96, 100], {"stop": "5%", "target": "10%"}, (None, None, None, None)),
    ],
)
def test_levels_are_prices_in_a_trade_and_distances_before_it(closes, exits, levels):
    signal = signal_on(closes, exits=exits)
    assert (signal.stop, signal.target, signal.stop_distance, signal.target_distance) == pytest.approx(levels)


@pytest.mark.parametrize(("rule", "action"), [("LONG", "SELL"), ("SHORT", "COVER")])
@pytest.mark.parametrize("rebalance", ["bar", "month"])
def test_a_time_exit_is_ordered_for_the_next_open(rule, action, rebalance):
    early, due, after = (
        signal_on([100, 101, 102, 101][:count], rule, exits={"bars": 2}, sizing={"rebalance": rebalance})
        for count in (2, 3, 4)
    )
    assert [one.action for one in (early, due, after)] == ["HOLD", action, "HOLD"]
    assert due.why.endswith("the trade has lasted 2 bars, so its time exit is due.")
    assert after.why.endswith(
        "The time exit ended its last trade on 2020-01-09, and no fresh entry has come."
    )


def test_a_replay_that_loses_all_its_money_still_gives_a_signal():
    closes = 100 * 1.1 ** np.arange(12)
    assert gps.backtest("SHORT", prices_from(closes, closes)).strategy.final_equity == 0
    assert (signal_on(closes, "SHORT").position, signal_on(closes, "SHORT").action) == ("SHORT", "HOLD")


@settings(max_examples=150)
@given(rules(both_sides=True), exit_plans, sizings, st.integers(70, 130))
def test_the_backtest_does_at_the_next_open_what_the_signal_said(rule, exits, sizing, count):
    sizing = sizing.model_copy(update={"leverage": min(sizing.leverage, 3)})  # so that it is never ruined
    tables = {"levels": {"window": 10}, "exits": exits.given, "sizing": sizing.model_dump(exclude_none=True)}
    strategy, bars = gps.Strategy(rule, tables), random_bars(count + 1, count, freq="4h")
    today, close = gps.signal(strategy, bars.iloc[:-1]), bars.Close.iloc[-2]
    # The next bar opens at the last close, and then runs far to one side.
    bars.iloc[-1, :4] = close, close * (1.15 if count % 2 else 1), close * (1 if count % 2 else 0.85), close
    trades, opening = gps.backtest(strategy, bars).trades, bars.index[-1]
    left = trades[(trades.exit_time == opening) & trades.reason.isin(["rule", "bars"])]
    entered = trades[trades.entry_time == opening]
    orders = [*left.side.map({"long": "SELL", "short": "COVER"})]
    orders += [*entered.side.map({"long": "BUY", "short": "SHORT"})]
    assert today.action == ["HOLD", *orders][-1]
    kept = trades[~(trades.exit_time < opening)].drop(left.index)
    assert [today.position] == ([*kept.side.str.upper()] or ["FLAT"])
    for trade in kept[kept.reason.isin(["stop", "trailing", "target"])].itertuples():
        name = "target" if trade.reason == "target" else "stop"
        assert abs(trade.exit_price - close) == pytest.approx(getattr(today, f"{name}_distance"))
        if entered.empty:
            assert trade.exit_price == pytest.approx(getattr(today, name))


@pytest.mark.parametrize("use", [gps.signal, gps.backtest])
def test_a_replays_arrays_are_freed_without_the_collector(use):
    """The command collects seldom, and may make thousands of signals."""

    def alive():
        return sum(type(each) is Features for each in gc.get_objects())

    rule, bars = "LONG if RSI(5) < 30 else CLOSE_LONG", random_bars(300)
    use(rule, bars)  # Compiling leaves cycles of its own.
    gc.disable()
    try:
        before = alive()
        use(rule, bars)
        assert alive() == before
    finally:
        gc.enable()
