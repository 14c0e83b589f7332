"""`Prices.bars` is a plain DataFrame, to which a user may add columns."""

import pytest

import gp_strategies as gps
from tests.made_up import SMALL, random_bars

RULE = "LONG if RSI(2) < 30 and VIX.ROC(1) < 1 else CLOSE_LONG; stop: 1 ATR(5)"
QUICK = SMALL | {"validation.shuffles": 19}


def figures(prices):
    return (
        prices.digest,
        gps.backtest(RULE, prices).strategy,
        gps.signal(RULE, prices),
        gps.check(RULE, prices, jobs=1, settings=QUICK).p_value,
    )


@pytest.mark.parametrize(("place", "values"), [(5, 1.5), (0, 1.5), (5, "text")])
def test_an_added_column_changes_no_result(place, values):
    plain, added = (
        gps.load_prices(random_bars(400), inputs={"VIX": random_bars(400, 1)})[0] for _ in range(2)
    )
    for prices in (added, added.inputs[0].prices):
        prices.bars.insert(place, "own", values)
    assert figures(added) == figures(plain)
