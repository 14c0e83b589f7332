"""What a page says of an account: its trades, its calendar, its sides and its symbols."""

import shlex

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.output import advice
from gp_strategies.output.charts import tables
from gp_strategies.output.report import backtest_page, result_page
from tests.made_up import random_prices, write_prices
from tests.output.reported import (
    QUICK,
    intraday_backtest,
    markup,
    numbers,
    panel,
    portfolio,
    rows_of,
    table_of,
    text_of,
    two_sided_backtest,
)

RANKED = "LONG if PERCENTILE(ROC(20)) > 80 else SHORT if PERCENTILE(ROC(20)) < 20 else FLAT"


def test_every_trade_is_listed_with_its_side_end_costs_and_percentage():
    result = two_sided_backtest(2000)
    page, trades = backtest_page(result), result.trades[::-1]
    rows = rows_of(page, "trades")
    assert len(rows) == len(trades) > 200
    assert rows["Side"].tolist() == trades["side"].tolist()
    assert {"stop", "target", "rule"} <= set(rows["Ended by"])
    for heading, column in (("Fees", "fees"), ("Profit", "pnl"), ("Return", "return_pct")):
        assert numbers(rows[heading]) == pytest.approx(trades[column].tolist(), abs=0.0051)
    assert f"{result.strategy.fees:,.2f} in all" in text_of(page, "trades")
    fills = table_of(page, "fills")["order"].value_counts()
    assert [fills["Buy"], fills["Short"]] == [sum(trades["side"] == side) for side in ("long", "short")]
    assert fills["Sell"] + fills["Cover"] == trades["exit_price"].count()


def test_too_many_trades_keep_the_best_the_worst_and_the_latest():
    result = intraday_backtest(bars=20_000)
    rows, trades = rows_of(backtest_page(result), "trades"), result.trades
    assert len(rows) == 2000 < len(trades)
    for pick in (min, max, lambda column: next(iter(column))):
        assert pick(numbers(rows["Profit"])) == pytest.approx(pick(trades["pnl"][::-1]), abs=0.0051)
        assert pick(numbers(rows["Return"])) == pytest.approx(pick(trades["return_pct"][::-1]), abs=0.0051)


def test_the_calendar_has_each_months_and_each_years_return():
    result = two_sided_backtest()
    rows = rows_of(backtest_page(result), "calendar").set_index("Year")

    def returns(column, unit):
        closes = result.equity[column].resample(unit).last()
        return (100 * (closes / closes.shift(fill_value=10_000) - 1)).to_numpy()

    months = filter(None, rows.loc[:, "Jan":"Dec"].to_numpy().ravel())
    assert numbers(months) == pytest.approx(returns("strategy", "ME"), abs=0.051)
    assert numbers(rows["All year"]) == pytest.approx(returns("strategy", "YE"), abs=0.051)
    lead = returns("strategy", "YE") - returns("buy_and_hold", "YE")
    assert numbers(rows["Lead"]) == pytest.approx(lead, abs=0.051)


def test_what_was_held_follows_the_trades():
    times = pd.date_range("2020-01-01", periods=10)
    trades = pd.DataFrame(
        [("A", "long", 1, 3), ("A", "short", 3, 5), ("B", "long", 2, 2), ("B", "long", 7, None)],
        columns=["symbol", "side", "entry_time", "exit_time"],
    )
    for name in ("entry_time", "exit_time"):
        trades[name] = times[0] + pd.to_timedelta(trades[name], "D")
    held = pd.DataFrame(tables.held(trades, times, ["B", "A"], 100))
    for name in ("time", "end"):
        held[name] = pd.to_datetime(held[name], unit="ms").dt.day - 1
    rows = [["B", "Long", 2, 3], ["B", "Long", 7, 9], ["A", "Long", 1, 3], ["A", "Short", 3, 5]]
    assert held[["symbol", "side", "time", "end"]].to_numpy().tolist() == rows


def test_a_portfolios_page_has_its_book_its_symbols_and_its_flips():
    result = portfolio()
    page = result_page(result)
    assert advice.book_headline(result.signals) in text_of(page, "order")
    rows = rows_of(page, "symbols")
    assert rows["Symbol"].tolist() == [one.symbol for one in result.contributions]
    assert sum(numbers(rows["Profit"])) == pytest.approx(result.out_of_sample.final_equity - 1e4, abs=0.1)
    assert table_of(page, "account")["short"].to_numpy() == pytest.approx(result.equity["short"])
    assert 'data-chart="flips"' in page and "shuffled" not in text_of(page, "luck")
    assert table_of(page, "marker")["value"].item() == result.lead_sharpe
    assert "Stop out 9%" in text_of(page, "rule")
    assert all("stop: 9%" in str(fold) and str(fold) in text_of(page, "windows") for fold in result.folds)


def test_a_page_of_500_symbols_stays_small():
    result = gps.backtest(RANKED, panel(500, 300), together=True)
    page = backtest_page(result)
    assert len(result.trades) > 5000 and len(page.encode()) < 2.2e6
    assert len(rows_of(page, "symbols")) == len(result.contributions) > 490
    drawn = table_of(page, "held")["symbol"].unique().tolist()
    assert drawn == [one.symbol for one in result.contributions[:40]]


def test_a_backtests_page_has_the_next_signal_its_file_and_a_command_that_repeats_it(tmp_path):
    file, rule = str(write_prices(tmp_path, "AAA")), "LONG if ROC(5) > 0 else SHORT; stop: 3%"
    command = "gp-strategies backtest x --plugin 'my own.py' --plugin=b.py"
    result = gps.backtest(rule, file).model_copy(update={"files": [file], "command": command})
    page = backtest_page(result)
    signal = gps.signal(rule, file)
    assert all(line in text_of(page, "order") for line in [advice.order(signal), *advice.details(signal)])
    assert file in text_of(page, "record")
    _, _, text, path, *options = shlex.split(text_of(page, "repeat"))
    assert options == ["--config", "settings.toml", "--plugin", "my own.py", "--plugin=b.py"]
    (tmp_path / "settings.toml").write_text(text_of(page, "settings"), "utf-8")
    again = gps.backtest(text, path, settings=gps.load_settings(config=tmp_path / "settings.toml"))
    assert again.strategy == result.strategy


def test_a_rule_that_is_never_defined_has_a_page_without_a_signal():
    page = backtest_page(gps.backtest("LONG if SMA(500) > Close else FLAT", random_prices(100)))
    assert "There is no signal" in text_of(page, "verdict")


def test_a_ruined_account_has_no_made_up_returns():
    prices = random_prices(700)
    rising = prices.bars.mul(np.exp(np.arange(700) / 100), axis=0)
    result = gps.backtest("SHORT", rising)
    rows = rows_of(backtest_page(result), "calendar")
    assert rows["All year"].tolist() == ["-100.0%", "n/a", "n/a"]


def test_the_repeat_command_keeps_the_plugins(tmp_path):
    result = gps.evolve(write_prices(tmp_path, "AAA"), settings=QUICK, jobs=1)
    page = result_page(result, "gp-strategies evolve AAA.csv --plugin mine.py --jobs 2")
    assert text_of(page, "repeat").endswith("--config settings.toml --plugin mine.py")


def test_a_risk_free_rate_stands_beside_the_sharpe_ratio():
    page = backtest_page(two_sided_backtest(**{"trading.risk_free": 0.025, "trading.fee": 0}))
    tile = text_of(page, "verdict").partition("Sharpe ratio")[2].partition("Largest drawdown")[0]
    assert "risk-free rate of 2.5%" in tile
    assert "no fees" in text_of(page) and "after fees" not in text_of(page)


def test_an_experiment_names_its_preset_its_costs_and_each_runs_setting(tmp_path):
    grid, settings = {"search.population": [10, 20]}, {"search.generations": 1}
    experiment = gps.Experiment(random_prices(400), "buy-sell", settings=settings, grid=grid)
    run = gps.run(experiment, out=tmp_path, jobs=1)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "the buy-sell preset, with search.generations = 1." in text_of(page, "verdict")
    assert "no fees" in text_of(page) and "after fees" not in text_of(page)
    rows = rows_of(page, "runs")
    assert numbers(rows["Sharpe lead"]) == pytest.approx(run.summary["sharpe_lead"].tolist(), abs=0.0051)
    assert numbers(rows["Drawdown"]) == pytest.approx(run.summary["max_drawdown_pct"].tolist(), abs=0.051)
    headers = [
        markup(path.read_text("utf-8")).partition("</header>")[0] for path in tmp_path.glob("*/*.html")
    ]
    for size in (10, 20):
        assert sum(f"search.population = {size}" in header for header in headers) == 1
    to_send = run[1].report(tmp_path / "send.html").read_text("utf-8")
    assert "search.population = 20" in markup(to_send).partition("</header>")[0]


@pytest.mark.parametrize("name", ["backtest", "check"])
def test_the_command_in_a_replays_page_gives_the_same_figures(name, command, tmp_path):
    write_prices(tmp_path, "AAA")
    rule = "LONG if ROC(5) > 0 else SHORT; stop: 3%"
    options = ["--set", "validation.shuffles=19", "--start", "2001-06-01", "--report", "page.html", "--json"]
    first = command(name, rule, "AAA.csv", *options).json
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Prices: AAA.csv" in text_of(page, "record") and "--report page.html" in text_of(page, "record")
    (tmp_path / "settings.toml").write_text(text_of(page, "settings"), "utf-8")
    assert command(*shlex.split(text_of(page, "repeat"))[1:], "--json").json["strategy"] == first["strategy"]
