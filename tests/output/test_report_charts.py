from xml.etree import ElementTree

import altair
import pandas as pd
import pytest

from gp_strategies.output import charts
from gp_strategies.output.charts import tables
from tests.output.reported import AWKWARD, with_edge


def labels(svg):
    return set(ElementTree.fromstring(svg).itertext())


def lines(svg):
    return svg.count('aria-roledescription="line mark"')


@pytest.mark.parametrize("name", charts.CHARTS)
def test_a_chart_follows_the_vega_lite_schema(name):
    assert altair.LayerChart.validate(charts.CHARTS[name]) is None


def test_the_equity_picture_has_its_title_legend_and_windows():
    svg = charts.equity_svg(with_edge(), title=f"{AWKWARD}\nOut of sample")
    last = str(len(with_edge().folds))
    assert {AWKWARD, "Out of sample", "Strategy", "Buy-and-hold", "1", last} <= labels(svg)
    assert len(svg) < 100_000


def test_only_the_training_picture_has_the_latest_search():
    result = with_edge()
    assert lines(charts.generations_svg(result.log, "train")) == len(result.folds) + 1
    assert lines(charts.generations_svg(result.log, "test")) == len(result.folds)


def test_generations_can_be_drawn_by_any_column():
    log = pd.DataFrame({"symbol": ["A", "A", "<b>&", "<b>&"], "generation": [0, 1] * 2, "test_return_pct": 5})
    assert {"A", "<b>&", "Test return in hindsight, %"} <= labels(
        charts.generations_svg(log, "test", "symbol")
    )


def test_many_generations_are_thinned_to_include_the_last():
    log = pd.DataFrame({"fold": 1, "generation": range(10_000)})
    kept = tables.generations(log, log["fold"])["generation"]
    assert (kept[0], kept[-1]) == (0, 9_999) and len(kept) <= 202


def test_tiny_prices_keep_their_digits_and_a_lost_account_a_linear_axis():
    times = pd.date_range("2020-01-01", periods=2)
    equity = pd.DataFrame(
        {"strategy": [1e4, 0], "buy_and_hold": 1e4, "position": 1, "close": 1.234567e-9}, times
    )
    assert tables.account(equity)["close"] == [1.234567e-9] * 2
    assert tables.account(equity)["drawdown"] == [0, -1]
    assert [tables.scale_for(equity["strategy"] + extra) for extra in (0, 1)] == ["linear", "log"]
