"""Shuffles destroy what a column, an input or the clock foretells, and keep a series lifelike."""

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.config import Data
from gp_strategies.market.market import Market
from gp_strategies.market.sources import load_all
from gp_strategies.validation.shuffling import shuffled
from tests.made_up import random_bars

BARS = random_bars(2000)
RETURNS = np.log(BARS.Close).diff().fillna(0)
NOISE = np.random.default_rng(7).normal(0, RETURNS.std(), 2000)
FEAR = 20 * np.exp(150 * (NOISE / 2 - RETURNS).ewm(alpha=0.04, adjust=False).mean())
INDEX = 30 * np.exp((RETURNS + NOISE).cumsum())


def moved(series, as_input, block=1):
    """The returns and the series of one shuffled market."""
    market = Market(tuple(load_all(BARS.assign(X=series), Data(), {"X": series})))
    (stock,) = shuffled(market, 200, block, np.random.default_rng(0)).prices
    found = stock.inputs[0].prices.bars["Close"] if as_input else stock.further["X"]
    np.testing.assert_array_equal(found.iloc[:201], series.iloc[:201])
    return np.log(stock.bars.Close).diff(), found


@pytest.mark.parametrize("as_input", [False, True])
def test_a_fear_index_stays_in_place(as_input):
    np.testing.assert_array_equal(moved(FEAR, as_input)[1], FEAR)


@pytest.mark.parametrize("as_input", [False, True])
@pytest.mark.parametrize("series", [INDEX, np.log(INDEX) - 5], ids=["positive", "negative"])
def test_another_market_still_goes_with_the_same_bar_and_no_later_one(as_input, series):
    returns, found = moved(series, as_input)
    assert returns.corr(found.diff()) == pytest.approx(RETURNS.corr(series.diff()), abs=0.05)
    assert abs(returns.corr(found.diff().shift())) < 0.07
    assert found.iloc[-1] == pytest.approx(series.iloc[-1])


@pytest.mark.parametrize("as_input", [False, True])
@pytest.mark.parametrize("form", [np.sign, np.positive, np.cumsum], ids=["flag", "signal", "market"])
def test_what_a_series_foretells_is_destroyed(as_input, form):
    series = form(RETURNS.shift(-1, fill_value=0) + NOISE)
    returns, found = moved(series, as_input)
    real, found = (each.diff() if form is np.cumsum else each for each in (series, found))
    assert RETURNS.corr(real.shift()) > 0.5
    assert abs(returns[201:].corr(found.shift())) < 0.07
    assert form is not np.sign or set(found) == {-1, 1}


def test_a_column_at_the_level_of_the_price_follows_the_new_price():
    average = BARS.Close.ewm(span=20).mean()
    returns, found = moved(average, as_input=False)
    closes = BARS.Close.iloc[0] * np.exp(returns.fillna(0).cumsum())
    assert np.log(found / closes).std() == pytest.approx(np.log(average / BARS.Close).std(), rel=0.25)


def test_inputs_with_other_holidays_and_bar_sizes():
    inputs = {"A": INDEX.drop(INDEX.index[5::17])[300:], "B": INDEX.resample("MS").last()}
    market = Market(tuple(load_all(BARS.drop(BARS.index[3::13]), Data(), inputs)))
    (stock,) = shuffled(market, 200, 1, np.random.default_rng(0)).prices
    daily, monthly = stock.inputs
    assert monthly is market.prices[0].inputs[1]
    assert np.log(stock.bars.Close).diff().corr(np.log(daily.prices.bars.Close).diff()) > 0.6


@pytest.mark.parametrize("block", [1, 24])
@pytest.mark.parametrize(
    ("entry", "survives"), [("HOUR == 3", False), ("clock > 3", False), ("body2 > 0", True)]
)
def test_an_hours_drift_survives_only_if_the_pool_cannot_see_it(entry, survives, block):
    @gps.indicator
    def clock(bars):
        return bars.Time.dt.hour

    @gps.indicator
    def body2(bars):
        return bars.Close - bars.Open

    bars = random_bars(6000, freq="h")
    bars.iloc[:, :4] *= np.exp(np.where(bars.index.hour == 4, 0.03, -0.001).cumsum())[:, None]
    study = gps.study(bars, settings={"search.pool": entry, "validation.block": block})
    closes = study.shuffled(np.random.default_rng(0)).market.prices[0].bars.Close
    returns = np.log(closes).diff().iloc[study.plan.out_of_sample[0] :]
    drift = pd.Series(returns).groupby(returns.index.hour).mean().max()
    assert drift > 0.025 if survives else drift < 0.012
