import pandas as pd
import pytest

from gp_strategies.config import Data
from gp_strategies.market.frequency import missing_bars
from gp_strategies.market.loading import read_prices


def office_hours():
    times = pd.date_range("2021-01-04", "2021-12-31", freq="h")
    return times[(times.day_of_week < 5) & (times.hour >= 10) & (times.hour < 16)]


@pytest.mark.parametrize(
    ("times", "first", "last", "lacking"),
    [
        (pd.bdate_range("2015", "2024"), "2019-01-01", "2020-12-31", 505),
        (pd.bdate_range("2015", "2024"), "2021-06-07", "2021-06-11", 5),
        (pd.bdate_range("2015", "2024"), "2021-06-07", "2021-06-10", 0),
        (pd.bdate_range("2015", "2024"), "2021-10-01", "2021-10-07", 0),  # China's National Day
        (pd.date_range("2015", "2024"), "2021-06-07", "2021-06-08", 2),
        (pd.date_range("2015", "2024"), "2016-01-01", "2022-12-31", 2557),
        (pd.date_range("2015", "2024", freq="W-FRI"), "2021-06-01", "2021-06-30", 4),
        (pd.date_range("2015", "2024", freq="ME"), "2019-01-01", "2020-12-31", 24),
        (pd.date_range("2021", "2022", freq="h"), "2021-06-07", "2021-06-09 23:00", 72),
        (office_hours(), "2021-06-07", "2021-06-12", 29),
    ],
)
def test_a_hole_lacks_its_bars(times, first, last, lacking):
    assert not missing_bars(times).any()
    missing = missing_bars(times[(times < first) | (times > last)])
    assert missing.sum() == missing[(times < first).sum()] == lacking


def test_holes_are_named_longest_first_and_summed_up():
    days = pd.date_range("2021-01-01", periods=300).delete([*range(10, 80, 10), 100, 101])
    [prices] = read_prices(pd.Series(1.0, days), Data())
    assert (
        "8 holes, with about 9 of their bars missing: between 2021-04-10 and 2021-04-13," in prices.notes[-1]
    )
    assert prices.notes[-1].endswith("and 3 more.")
