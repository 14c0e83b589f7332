from pathlib import Path

import pandas as pd
import pytest

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.loading import expand, read_prices, sample_prices
from gp_strategies.market.sources import load_all
from tests.made_up import random_bars


def test_folders_and_globs_give_sorted_price_files(bars, tmp_path):
    folder = tmp_path / "prices [daily]"
    folder.mkdir()
    for name in ("B.CSV", "A[1].csv", "A1.csv", "notes.md", "README.txt", ".hidden.csv", "~$open.xlsx"):
        bars.to_csv(folder / name)
    assert [Path(file).name for file in expand(folder)] == ["A1.csv", "A[1].csv", "B.CSV"]
    assert expand(folder / "A[1].csv") == [str(folder / "A[1].csv")]
    assert expand(folder / "A*") == expand(tmp_path / "**" / "A*.csv") == expand(folder)[:2]
    assert [prices.symbol for prices in read_prices(folder, Data())] == ["A1", "A[1]", "B"]
    assert expand("yahoo:ABC") == ["yahoo:ABC"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("abc.csv", "gp-strategies fetch ABC"), ("*.csv", "no price files"), ("", "no price files")],
)
def test_nothing_to_read(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        expand(tmp_path / name)


def test_the_sample_ignores_settings_for_other_files():
    prices = sample_prices(Data(date_format="%d.%m.%Y", columns={"close": "Kurs"}))
    assert repr(prices) == "Prices('NASDAQ', 5,031 bars, 1999-01-04 to 2018-12-31)"


@pytest.mark.parametrize("freq", ["B", "W", "h", "17h"])
@pytest.mark.parametrize("offset", ["0h", "16h"])
def test_a_tidy_frame_reads_as_it_would_the_long_way(freq, offset):
    frame = random_bars(300, freq=freq).shift(freq=offset)
    frame.iloc[5, [0, 1]] = 0
    (quick,), (long_way,) = (read_prices(one, Data()) for one in (frame, frame.rename(columns=str.lower)))
    pd.testing.assert_frame_equal(quick.bars, long_way.bars)
    assert (quick.notes, quick.bars_per_year) == (long_way.notes, long_way.bars_per_year)


def test_different_prices_never_share_a_symbol_and_equal_ones_count_once(bars, tmp_path):
    for folder, frame in {"old": bars[:50], "new": bars, "copy": bars}.items():
        (tmp_path / folder).mkdir()
        frame.to_csv(tmp_path / folder / "ABC.csv")

    def symbols(sources):
        return [prices.symbol for prices in load_all(sources, Data())]

    assert symbols([tmp_path / "new", tmp_path / "copy"]) == ["ABC"]
    assert symbols(tmp_path / "*" / "*.csv") == ["ABC (copy/ABC.csv)", "ABC (old/ABC.csv)"]
    assert symbols([bars, bars[:50], bars]) == ["prices (1)", "prices (2)"]
