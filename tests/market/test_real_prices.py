import pandas as pd
import pytest

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.loading import read_prices
from gp_strategies.market.splits import check_gaps


def test_vendor_exports_read_as_expected(real_data):
    expected = pd.read_csv(real_data / "exports-expected.csv", keep_default_na=False)
    for file, rows in expected.groupby("file"):
        found = read_prices(real_data / "exports" / file, Data())
        assert len(found) == len(rows), file
        for prices, row in zip(found, rows.itertuples()):
            assert row.symbol in ("", prices.symbol)
            dates = prices.stamp(0)[:10], prices.stamp(-1)[:10]
            assert (len(prices), *dates) == (row.bars, row.first_date, row.last_date), file
            values = [*prices.bars.iloc[0][["Open", "Close"]], prices.bars["Close"].iloc[-1]]
            assert values == pytest.approx([row.first_open, row.first_close, row.last_close], rel=1e-6), file
            check_gaps(prices, 0, len(prices) - 1, Data())


@pytest.mark.parametrize(
    ("file", "bars_per_year"),
    [("crypto/BTCUSDT.csv", 365), ("intraday/EURUSD_H1.csv", 24 * 252), ("universe/SPY.csv", 252)],
)
def test_bars_per_year(real_data, file, bars_per_year):
    assert read_prices(real_data / file, Data())[0].bars_per_year == bars_per_year


def test_leftover_splits_stop_the_run(real_data):
    [prices] = read_prices(real_data / "universe" / "MCD.csv", Data())
    with pytest.raises(InputError, match=r"(?s)splits\.MCD\.1968-\d\d-\d\d=2\..*MCD\.1969-\d\d-\d\d=2\."):
        check_gaps(prices, 0, len(prices) - 1, Data())
