"""No test's answer depends on the unit of the prices, or on their last bits."""

import itertools

import numpy as np
import pytest
import talib

import gp_strategies as gps
from gp_strategies.features.bits import unpack
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.indicators.bars import plain_bars
from gp_strategies.features.readings import Readings, levels
from gp_strategies.features.values import Indicator
from gp_strategies.market.prices import Prices
from gp_strategies.rules.pool import read_pool
from tests.made_up import bits_of, prices_from
from tests.output.exporting import example, in_another_unit, penny_bars

FACTORS = (100, 0.01, 1e-6, 3.7)
MARKETS = {
    "a $5 stock": penny_bars(),
    "a $1 stock": penny_bars(seed=1, price=1),
    "a quiet $5 stock": penny_bars(seed=2, calm=10),
    "a $500 stock that moves by cents": penny_bars(seed=3, price=500, calm=300),
    "a stock whose price and volume collapse": penny_bars(seed=4, calm=10).mul(
        np.repeat([1e7, 1e4, 1], [200, 200, 1100]), axis=0
    ),
}


def every_kind_of_test():
    """The broad pool, and each built-in indicator by its level, against numbers and against itself."""
    entries = ["broad"]
    for name, definition in BUILTIN.items():
        numbers = [0] if definition.has_unit else [-100, -50, -1, 0, 0.5, 1, 20, 50, 100]
        variants = [example(name, periods) for periods in [(1, 2, 1), (2, 3, 2), (5, 8, 3), (14, 26, 9)]]
        for indicator, sign in itertools.product(variants, "<>"):
            entries += [str(indicator), f"{indicator} {sign} {numbers}", f"{indicator} {sign} {variants[1]}"]
    return read_pool(entries).predicates


def assert_the_unit_changes_nothing(bars):
    tests = every_kind_of_test()
    expected = bits_of(Prices("TEST", bars, 252), tests)
    for factor in FACTORS:
        found = bits_of(Prices("TEST", in_another_unit(bars, factor), 252), tests)
        changed = unpack((found.rows ^ expected.rows)[:, 0], len(bars)).sum(axis=1)
        assert {str(test): int(count) for test, count in zip(tests, changed) if count} == {}
        np.testing.assert_array_equal(found.defined_from, expected.defined_from)


@pytest.mark.parametrize("market", MARKETS)
def test_the_unit_changes_nothing(market):
    assert_the_unit_changes_nothing(MARKETS[market])


@pytest.mark.parametrize("file", ["papers/INTC.csv", "papers/AMD.csv", "papers/F.csv"])
def test_the_unit_changes_nothing_on_real_prices(real_data, file):
    assert_the_unit_changes_nothing(gps.load_prices(real_data / file)[0].bars)


@pytest.mark.parametrize("factor", FACTORS)
def test_mfi_and_obv_are_ta_libs(factor):
    bars = penny_bars()[200:]
    cents, ours = (
        (bars * 100).round(),
        Readings(Prices("TEST", in_another_unit(bars, factor).assign(Volume=bars.Volume), 252), 20),
    )
    mfi = talib.MFI(cents.High, cents.Low, cents.Close, bars.Volume, 14)
    np.testing.assert_allclose(ours.values(Indicator("MFI", (14,)))[14:], mfi[14:], atol=1e-8)
    np.testing.assert_array_equal(ours.values(Indicator("OBV")), talib.OBV(bars.Close, bars.Volume))


@pytest.mark.parametrize("number", [5, 3e-9, 7e11])
def test_values_within_1e_12_are_tied(number):
    closes = number * (1 + np.array([-2e-12, -5e-13, 0, 5e-13, 2e-12]))
    tests = [f"Close > {number}", f"{number} < Close", f"Close < {number}", f"{number} > Close"]
    for close, side in zip(closes, [-1, 0, 0, 0, 1]):
        holds = bits_of(prices_from([close], [close]), read_pool(tests).predicates).rows[:, 0, 0]
        assert holds.tolist() == [side > 0, side > 0, side < 0, side < 0]


@pytest.mark.parametrize(
    ("values", "level"),
    [([0.1, 0.6, 0.3], 2), ([-0.1 - 0.2, 0.2, 0], 3), ([0.3, 0.1 + 0.2, 0.3], 2), ([0, 50, 9.999999], 0)],
)
def test_a_value_that_is_tied_with_an_edge_has_reached_it(values, level):
    assert levels(np.array(values), 2)[-1] == level


def test_later_bars_play_no_part_in_making_ties_exact():
    bars = in_another_unit(penny_bars(), 3.7)
    whole = np.array(plain_bars(bars)[1:])
    assert len(set(plain_bars(bars).Close)) == penny_bars().Close.nunique() < bars.Close.nunique()
    for cut in (0, 1, 50, 700):
        np.testing.assert_array_equal(plain_bars(bars[:cut])[1:], whole[:, :cut])


def test_pruning_infers_nothing_between_thresholds_that_one_value_ties_with():
    pool = read_pool(["Close > 5", "Close < 5.000000000001", "Close < 6"])
    first, second, third = pool.logic["question"]
    assert first != second == third
