"""The built-in pools, and what a market keeps of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.config import Data
from gp_strategies.market.sources import load_all
from gp_strategies.rules.pool import read_pool
from tests.made_up import random_bars, random_prices


def texts(prices, pool):
    return list(map(str, gps.study(prices, settings={"search.pool": pool}).pset.pool.predicates))


def panel(count, bars=2100):
    return [random_prices(bars, seed, f"S{seed}") for seed in range(count)]


def test_the_sizes_that_the_manual_gives():
    ranks = read_pool(["ranks"])
    assert (len(read_pool(["trend"]).predicates), len(ranks.indicators), len(ranks.predicates)) == (
        27,
        34,
        340,
    )
    assert len(read_pool(["broad"], ["VIX"]).predicates) - len(read_pool(["broad"]).predicates) == 53


def test_the_calendar_fits_the_session():
    daily = texts(random_bars(900), "calendar")
    assert "WEEKDAY == 5" in daily
    assert not [text for text in daily if "HOUR" in text or text == "WEEKDAY == 6"]
    session = random_bars(4000, start="2001-01-01 00:30", freq="h").between_time("9:30", "12:30")
    assert [text for text in texts(session, "calendar") if "HOUR" in text] == [
        *("HOUR >= 10", "HOUR >= 11", "HOUR >= 12"),
        *("HOUR == 9.5", "HOUR == 10.5", "HOUR == 11.5"),
    ]
    assert "HOUR > 3" in texts(random_bars(900), ["calendar", "HOUR > 3"])


def test_ranks_fit_the_number_of_symbols():
    found = [text for text in texts(panel(4), "ranks") if text.startswith("PERCENTILE(ROC(250)) >")]
    assert found == ["PERCENTILE(ROC(250)) > 50", "PERCENTILE(ROC(250)) > 70"]
    with pytest.raises(gps.InputError, match="--together"):
        texts(panel(1), "ranks")


def test_broad_takes_in_an_input_that_starts_late():
    study = gps.study(load_all(random_bars(2500), Data(), {"vix": random_bars(2500, 1).Close[700:] - 60}))
    assert "VIX.Close > VIX.SMA(200)" in map(str, study.pset.pool.predicates)
    assert 900 < study.joins[0] <= 1001


def test_the_new_pools_have_no_unit():
    def rows(factor):
        bars = {f"S{seed}": random_bars(2100, seed) * factor ** (seed + 1) for seed in range(3)}
        stocks = load_all(bars, Data(), {"X": random_bars(2100, 9) * factor})
        study = gps.study(stocks, settings={"search.pool": ["broad", "trend", "ranks"]})
        return study.features.bits(study.pset.pool.predicates).rows

    np.testing.assert_array_equal(rows(1), rows(1024))


def test_a_symbol_without_volume_sits_out_unless_most_have_none():
    stocks = panel(3)
    silent = [replace(one, bars=one.bars.assign(Volume=0.0)) for one in stocks]
    study = gps.study([silent[0], *stocks[1:]])
    assert study.pset.pool.predicates == read_pool(["broad"]).predicates
    assert study.notes == ["Left out S0: the pool needs volume, or more history than that."]
    study = gps.study([*silent[:2], stocks[2]])
    assert "MFI(5) > 20" not in map(str, study.pset.pool.predicates)
    assert len(set(study.joins)) == 1


def test_a_studys_notes_are_summed_up():
    closes = pd.DataFrame({one.symbol: one.bars.Close for one in panel(12, 900)})
    notes = gps.study(closes, settings={"search.pool": "ROC(5) > 0"}).notes
    assert len(notes) == 3
    assert all(note.startswith("All 12 symbols: ") for note in notes)
