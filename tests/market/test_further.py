"""Reading further columns, inputs and wide tables."""

import pickle

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.config import Data
from gp_strategies.market import market, wide_tables
from gp_strategies.market.notes import summed_up
from gp_strategies.market.sources import load_all
from tests.made_up import random_bars, write_prices


def test_numeric_columns_follow_their_rows_and_an_empty_cell_repeats(bars, read):
    mood = np.where(np.arange(60) % 3 == 1, np.arange(60) - 30.5, np.nan)
    table = bars.assign(Mood=mood, Remark="fine", Flag=np.arange(60) % 2 == 0, Late=["1"] * 59 + ["oops"])
    for text in (table.to_csv(), table[::-1].to_csv(sep=";", decimal=",")):
        prices = read(text)
        assert list(prices.further) == ["Mood", "Flag"]
        np.testing.assert_array_equal(prices.further["Mood"], pd.Series(mood).ffill())
        assert prices.further["Flag"].tolist() == [1, 0] * 30
        assert len(prices.between(0, 9).further) == 10
    with pytest.raises(gps.InputError, match=r"'Late' of ABC is not numeric: row 2: 'oops'"):
        prices.columns.name_of("late", "ABC")
    with pytest.raises(gps.InputError, match="Did you mean Mood"):
        prices.columns.name_of("Mod", "ABC")


def test_each_symbol_of_a_stacked_table_has_its_own_values(bars, read_all):
    table = pd.concat([bars.assign(Symbol="A", X=[np.nan, *range(59)]), bars.assign(Symbol="B", X=7)])
    one, other = read_all(table.sort_index().to_csv())
    assert (one.further["X"].isna().sum(), one.further["X"].iloc[-1], set(other.further["X"])) == (1, 58, {7})


def test_columns_and_inputs_count_in_the_digest_as_far_as_they_are_seen_and_survive_pickling(bars):
    def loaded(column, series, **data):
        (prices,) = load_all(bars.assign(X=column), Data(**data), {"V": pd.Series(series, bars.index)})
        return prices

    same, late = np.arange(60.0), np.append(np.arange(50.0), np.zeros(10))
    every = [loaded(same, same), loaded(late, same), loaded(same, late), loaded(same, same, same_close=["V"])]
    assert len({prices.digest for prices in every}) == 4
    assert len({prices.between(0, 49).digest for prices in every[:3]}) == 1
    assert pickle.loads(pickle.dumps(loaded(same, same))).digest == every[0].digest


def test_an_input_is_spared_the_checks_of_prices(bars, tmp_path):
    values = [0.5, -1.25, 0, 900, 0.5, ".", 2]
    pd.Series(values, bars.index[:7], name="T10Y2Y").to_csv(path := tmp_path / "spread.csv")
    (prices,) = load_all(bars, Data(inputs={"SPREAD": path}))
    found = prices.inputs[0].prices.bars
    assert found["Close"].tolist() == found["Low"].tolist() == [0.5, -1.25, 0, 900, 0.5, 2]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data.inputs.V": "missing.csv"}, "The input V: .*missing.csv"),
        ({"data.inputs.V": "hourly.csv"}, "data.offset.V=0h"),
        ({"data.inputs.V": "monthly.csv", "data.same_close": "V"}, "bars of one size"),
        ({"data.inputs.V": "monthly.csv", "data.delay.W": "1d"}, "Unknown input 'W'"),
        ({"data.same_close": ["V"]}, "Unknown input 'V'"),
        ({"data.inputs.V": "monthly.csv", "data.inputs.v": "monthly.csv"}, "one name"),
        ({"data.inputs.S&P": "monthly.csv"}, "a letter, then letters"),
        ({"data.delay.V": 45}, "with its unit"),
        ({"data.delay.V": "1m"}, "with its unit"),
        ({"data.delay.V": "-1d"}, "from 0 to ten years"),
        ({"data.offset.V": "-1d"}, "under a day"),
    ],
    ids=str,
)
def test_a_mistake_about_an_input_names_its_cause(bars, tmp_path, monkeypatch, changes, cause):
    monkeypatch.chdir(tmp_path)
    random_bars(50, freq="h").to_csv("hourly.csv")
    random_bars(50, freq="MS").to_csv("monthly.csv")
    with pytest.raises(gps.InputError, match=cause):
        gps.load_prices(bars, changes)


def test_inspect_lists_columns_and_inputs(command, tmp_path):
    random_bars(40).assign(Mood=1.5, Remark="fine").to_csv("A.csv")
    words = "inspect", "A.csv", "--set", f"data.inputs.VIX={write_prices(tmp_path, 'vix', 40).name}"
    (found,) = command(*words, "--json").json["symbols"]
    assert (found["columns"], found["last"]["time"]) == (["Mood"], "2001-02-23")
    assert [(one["name"], one["latest_known"]) for one in found["inputs"]] == [("VIX", "2001-02-22")]
    assert all(text in command(*words).out for text in ("Further columns: Mood", "Input VIX: 40 daily bars"))


def test_the_paths_of_an_experiment_and_its_grid_are_relative_to_it(tmp_path):
    text = 'prices = "A.csv"\ndata.inputs.V = "v.csv"\n[grid]\n"data.inputs.W" = ["w.csv", "yahoo:^VIX"]'
    (tmp_path / "study.toml").write_text(text)
    assert [
        settings.data.inputs for _, settings in gps.Experiment.load(tmp_path / "study.toml").points()
    ] == [{"V": str(tmp_path / "v.csv"), "W": source} for source in (str(tmp_path / "w.csv"), "yahoo:^VIX")]


def closes_of(names):
    return pd.DataFrame(
        {name: random_bars(60, at).Close.round(2) * (at + 1) for at, name in enumerate(names)}
    )


@pytest.mark.parametrize(
    "names",
    [
        ["SPY", "TLT"],
        ["C", "JPM"],
        ["spy", "c", "gld"],
        ["Gold", "Crude oil", "S&P 500"],
        [*"COLVTH", "LOW", "OPEN", *"ABDEFGIJK"],
        ["AAPL", "MSFT", "NAV", "IBM", "F", "GM"],
        ["AAPL", "C", "NAV", "O", "IBM", "F"],
        ["C", "V", "JPM"],
        ["C", "T", "V"],
        ["c", "t", "v"],
        ["T", "V"],
        ["hd", "low", "wmt", "tgt", "cost"],
        ["C", "LOW", "HD"],
        ["BTC-USD", "T-USD", "ETH-USD"],
        ["10107", "14593"],
        ["600519", "000001", "600036"],
        ["SPY", "600519", "7203"],
    ],
    ids=str,
)
def test_a_wide_table_gives_a_symbol_for_each_column(read_all, names):
    table = closes_of(names)
    table.iloc[:10, -1] = np.nan
    for stocks in (
        read_all(table.to_csv()),
        gps.load_prices(table),
        gps.load_prices(table.reset_index().iloc[:, ::-1]),
    ):
        assert [stock.symbol for stock in stocks] == sorted(names)
        for stock in stocks:
            np.testing.assert_array_equal(stock.bars["Close"], table[stock.symbol].dropna())


@pytest.mark.parametrize(
    "names",
    [
        ["Close", "SPY", "TLT"],
        ["NAV", "AUM"],
        ["last", "x", "y"],
        ["Close", "Sentiment"],
        ["CLOSE", "SPY"],
        ["LTP", "BID", "ASK"],
        ["NAV", "AUM", "SPY"],
        ["NAV", "Benchmark"],
    ],
    ids=str,
)
def test_a_lone_file_with_further_columns_is_not_wide(read, names):
    table = closes_of(names)
    np.testing.assert_array_equal(read(table.to_csv()).bars["Close"], table.iloc[:, 0])


@pytest.mark.parametrize("names", ["CV", "OCV", "OHLCV"])
@pytest.mark.parametrize("coins", [False, True])
def test_letters_over_a_bar_and_its_volume_are_one_symbol(bars, read, names, coins):
    bars["Volume"] += 0.25 * coins
    prices = read(bars.set_axis([*"OHLCV"], axis=1)[[*names]].to_csv())
    pd.testing.assert_frame_equal(prices.bars[["Close", "Volume"]], bars[["Close", "Volume"]])


def test_capitals_over_figures_that_are_no_prices_are_one_symbol(bars, read):
    table = pd.DataFrame({"NAV": bars.Close, "FLOW": bars.Close.diff(), "TER": 0.2, "CCY": "USD"})
    np.testing.assert_array_equal(read(table.to_csv()).bars["Close"], bars.Close)


@pytest.mark.parametrize(
    "names",
    [["NAV", "SPY"], ["NAV", "SPY", "TLT"], ["C", "V"], ["C", "LOW"], ["nav", "aapl", "msft", "ibm", "f"]],
    ids=str,
)
def test_a_table_that_reads_both_ways_names_the_settings_that_settle_it(read_all, names):
    table = closes_of(names)
    with pytest.raises(gps.InputError, match=f"columns.symbol=header for .*columns.close={names[0]} for"):
        read_all(table.to_csv())
    [one] = read_all(table.to_csv(), columns={"close": names[0]})
    np.testing.assert_array_equal(one.bars["Close"], table[names[0]])
    several = read_all(table.to_csv(), columns={"symbol": "header"})
    assert {one.symbol: one.bars["Close"].tolist() for one in several} == table.to_dict("list")


def test_a_ticker_without_prices_leaves_the_others_several(read_all):
    table = closes_of(["C", "T", "V", "O"]).assign(V=np.nan)
    assert [one.symbol for one in read_all(table.to_csv())] == ["C", "O", "T"]


def test_a_column_of_text_does_not_make_several_symbols_one(read_all):
    with pytest.raises(gps.InputError, match="Remarks: row 2"):
        read_all(closes_of(["C", "T", "V"]).assign(Remarks="fine").to_csv())


def test_any_names_can_be_declared_symbols(read_all):
    table = closes_of(["hd", "low", "nav"])
    text = table.rename_axis("When").reset_index().iloc[:, ::-1].to_csv(index=False)
    several = read_all(text, columns={"symbol": "header", "date": "When"})
    assert {one.symbol: one.bars["Close"].tolist() for one in several} == table.to_dict("list")


@pytest.mark.parametrize("label", ["", "Datum", "permno"])
def test_codes_head_their_closes_whatever_heads_the_dates(read_all, label):
    table = closes_of(["10107", "14593"]).rename_axis(label)
    for text in (table.to_csv(), "Closes\n\n" + table.to_csv(sep=";", decimal=",")):
        assert {one.symbol: one.bars["Close"].tolist() for one in read_all(text)} == table.to_dict("list")


def test_a_bar_under_single_letters_after_many_columns_is_one_symbol(bars, read):
    table = (
        closes_of([f"x{n}" for n in range(8)]).set_axis(bars.index).join(bars.set_axis([*"ohlcv"], axis=1))
    )
    pd.testing.assert_frame_equal(read(table.to_csv()).bars, bars)


def test_bars_under_unknown_names_are_not_taken_for_symbols(bars, read):
    foreign = bars.set_axis(["Avaus", "Ylin", "Alin", "Päätös", "Vaihto"], axis=1)
    for table in (foreign, pd.DataFrame({"Bid": bars.Close, "Ask": bars.Close + 0.5})):
        with pytest.raises(gps.InputError, match="found no close column"):
            read(table.to_csv())


def test_a_bad_cell_of_a_wide_table_names_its_symbol(read_all):
    table = closes_of(["SPY", "TLT"])
    table.iloc[5, 1] = 0
    with pytest.raises(gps.InputError, match="TLT: row 7"):
        read_all(table.to_csv())


def test_too_many_symbols_times_bars_are_refused(monkeypatch):
    stocks = gps.load_prices(closes_of(["SPY", "TLT"]))
    for module in (market, wide_tables):
        monkeypatch.setattr(module, "MAX_SYMBOL_BARS", 119)
    for attempt in (lambda: gps.study(stocks), lambda: gps.load_prices(closes_of(["SPY", "TLT"]))):
        with pytest.raises(gps.InputError, match="limit of 119 for symbols times bars"):
            attempt()


def test_many_alike_notes_become_one():
    notes = {f"S{n}": ["No volume.", f"Widened {n + 1} bar{'s' if n else ''}."] for n in range(150)}
    assert summed_up(notes | {"S0": [*notes["S0"], "Dropped 1 row."]}) == [
        "All 150 symbols: No volume.",
        "All 150 symbols have a note like that of S0: Widened 1 bar.",
        "S0: Dropped 1 row.",
    ]


def test_a_column_may_hold_percent_signs(bars, read):
    assert set(read(bars.assign(Change="-1.5%").to_csv()).further["Change"]) == {-1.5}
