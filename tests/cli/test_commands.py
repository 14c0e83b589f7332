"""The commands' JSON, terminal output and exit status."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gp_strategies.config import Settings, load_settings
from tests.made_up import SMALL_OPTIONS, random_bars, write_prices

METRICS = {
    "start",
    "end",
    "final_equity",
    "return_pct",
    "sharpe",
    "max_drawdown_pct",
    "trades",
    "exposure_pct",
}
RULE = 'format = 1\nrule = "LONG if RSI(5) < 45 else CLOSE_LONG"\n[trading]\nfee = 0.01\n'


@pytest.fixture(autouse=True)
def files(tmp_path):
    write_prices(tmp_path, "ONE", 1100)
    write_prices(tmp_path, "TWO", 1100, seed=1)
    (tmp_path / "rule.toml").write_text(RULE)


@pytest.mark.parametrize("preset", ["level-tree", "buy-sell"])
def test_evolve_prints_a_result_for_each_symbol(command, preset):
    results = command("evolve", "ONE.csv", "TWO.csv", "--preset", preset, "--seed", 3, "--json").json[
        "results"
    ]
    assert [(result["symbol"], result["seed"]) for result in results] == [("ONE", 3), ("TWO", 3)]
    result, fold = results[0], results[0]["folds"][0]
    assert (result["p_value"], result["p_adjusted"], result["verdict"]) == (None, None, None)
    assert all(
        set(part) >= METRICS
        for part in (result["out_of_sample"], result["buy_and_hold"], fold["train"], fold["test"])
    )
    assert all(
        Path(part["rule_file"]).is_absolute() and Path(part["rule_file"]).is_file() for part in (result, fold)
    )
    assert fold["train"]["end"] == fold["test"]["start"] == result["out_of_sample"]["start"]


def test_a_stocks_result_does_not_depend_on_its_company(command):
    alone, together = (
        command("evolve", *files, "--preset", "buy-sell", "--json").json for files in (["TWO.csv"], ["*.csv"])
    )
    assert alone["results"][0]["out_of_sample"] == together["results"][1]["out_of_sample"]


def test_the_demo_leads_with_its_verdict(command):
    done = command("demo", *SMALL_OPTIONS, "--jobs", 1)
    assert done.status == 0
    assert done.out.startswith("No evidence of an edge in NASDAQ from 20")
    assert all(part in done.out for part in ("Its Sharpe", "252 bars a year", "Latest third", "└── no:"))
    assert Path(done.out.rpartition("Report: ")[2].strip()).is_file()


def test_the_rule_file_overrides_defaults_and_the_command_line_overrides_it(command):
    def fee(*options):
        trade = command("backtest", "rule.toml", "ONE.csv", "--json", *options).json["trades"][0]
        return 10_000 / trade["shares"] / trade["entry_price"] - 1

    assert (fee(), fee("--set", "trading.fee=0.002")) == pytest.approx((0.01, 0.002))


def test_backtest_prints_trades_with_a_null_exit_while_open(command):
    result = command(
        "backtest", "LONG", "ONE.csv", "--start", "2001-02-03", "--end", "2001-03-01", "--json"
    ).json
    assert (result["strategy"]["start"], result["strategy"]["end"]) == ("2001-02-05", "2001-03-01")
    (trade,) = result["trades"]
    assert (trade["entry_time"], trade["exit_time"], trade["exit_price"]) == ("2001-02-06", None, None)
    assert "still open" in command("backtest", "LONG", "ONE.csv", "--report", "page.html").out
    assert Path("page.html").is_file()


def test_an_end_date_covers_its_whole_day_of_intraday_bars(command):
    random_bars(100, freq="h").to_csv("HOURS.csv")
    result = command("backtest", "LONG", "HOURS.csv", "--end", "2001-01-02", "--json").json
    assert (result["strategy"]["start"], result["strategy"]["end"]) == (
        "2001-01-01T00:00:00",
        "2001-01-02T23:00:00",
    )


def test_signal_and_inspect(command):
    signals = command("signal", "rule.toml", "ONE.csv", "TWO.csv", "--position", "flat", "--json").json[
        "signals"
    ]
    assert [(one["symbol"], one["time"]) for one in signals] == [("ONE", "2005-03-18"), ("TWO", "2005-03-18")]
    assert all(one["action"] == {"LONG": "BUY", "FLAT": "HOLD"}[one["position"]] for one in signals)
    (symbol,) = command("inspect", "ONE.csv", "--json").json["symbols"]
    assert (symbol["bars"], symbol["bars_per_year"]) == (1100, 252)
    assert symbol["first"] == pytest.approx(
        {"time": "2001-01-01", **random_bars(1100).iloc[0].rename(str.lower)}
    )


def test_a_symbol_is_not_read_as_markup(command):
    random_bars(100).assign(Symbol="[/bold]x").to_csv("ODD.csv")
    assert all(
        "[/bold]x" in command(*words, "ODD.csv").out
        for words in (["inspect"], ["signal", "LONG"], ["backtest", "LONG"])
    )


@pytest.mark.parametrize("preset", ["default", "level-tree", "buy-sell"])
def test_config_prints_a_file_that_gives_the_same_settings(command, preset):
    printed = command(
        "config", "--preset", preset, "--set", "data.splits.1999-01-04=2", "--set", "data.start=2001-01-01"
    ).out
    Path("mine.toml").write_text(printed, "utf-16")
    assert load_settings(config="mine.toml") == load_settings(
        preset, changes={"data": {"splits": {"1999-01-04": 2}, "start": "2001-01-01"}}
    )
    assert set(tomllib.loads(printed)) == set(Settings.model_fields)


def test_later_layers_win_and_a_walk_forward_replaces_a_holdout(command):
    Path("mine.toml").write_text("[search]\npopulation = 7\ngenerations = 7")
    words = ["--set", "search.generations=9", "--set", "validation.train=1y", "--set", "validation.test=50"]
    settings = command("config", "--preset", "buy-sell", "--config", "mine.toml", *words, "--json").json
    assert [settings["search"][key] for key in ("fitness", "population", "generations")] == ["return", 7, 9]
    assert [settings["validation"][key] for key in ("train", "test", "split")] == ["1y", 50, None]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("evolve ONE.csv --set search.populaton=5", "Did you mean search.population"),
        ("evolve ONE.csv --set search.population=0", "search.population = 0"),
        ("evolve ONE.csv --set search.population=1000000000", "100000"),
        ("evolve ONE.csv --set search.population=true", "give a number"),
        ("evolve ONE.csv --set trading.fee=nan", "finite"),
        ("evolve ONE.csv --set search.fitness=sharp", "Did you mean sharpe"),
        ("evolve ONE.csv --set search.pool=RSI", "write it as RSI(n)"),
        ("evolve ONE.csv --set search.crossover=0.9", "add up to over 1"),
        ("evolve ONE.csv --set validation.train=soon", '"1y"'),
        ("evolve ONE.csv --set validation.train=9y", "too few bars"),
        ("evolve ONE.csv --set validation.shuffles=5", "at least 19"),
        ("evolve ONE.csv --set data.start=03/04/2001", "2020-01-31"),
        ("evolve ONE.csv --set population", "section.key=value"),
        ("evolve ONE.csv --preset level", "level-tree"),
        ("evolve ONE.csv --preset level-tree --set levels.window=5000", "never defined"),
        ("evolve ONE.csv --config nowhere.toml", "nowhere.toml"),
        ("evolve ONE.csv --seed -1", "seed"),
        ("evolve ONE.csv --jobs 0", "jobs"),
        ("evolve ONE.csv --out rule.toml", "is a file"),
        ("evolve ONE.csv --plugin nowhere.py", "not a Python file"),
        ("evolve NOWHERE.csv", "gp-strategies fetch NOWHERE"),
        ("backtest rule.toml ONE.csv --start 2003-01-01 --end 2002-01-01", "no bars"),
        ("backtest rule.toml ONE.csv --start 2005-03-18", "two bars"),
        ("backtest rule.toml *.csv", "--symbol"),
        ("backtest rule.toml ONE.csv --report ONE.csv", "ends in .html"),
        ("evolve ONE.csv --set validation.block=900", "nothing to shuffle"),
        ("backtest ONE.csv rule.toml", "not valid TOML"),
        ("signal rule.toml ONE.csv --position sideways", "long, short or flat"),
        ("export rule.toml --to excel", "python"),
        ("run rule.toml", "needs a list of price files"),
        ("report .", "not a run folder"),
    ],
)
def test_bad_input_exits_2_with_the_cause(command, words, cause):
    done = command(*words.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_help_imports_nothing_heavy():
    probe = "import sys, gp_strategies.cli; print(sorted({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"


def test_one_bad_file_does_not_cost_the_other_signals(command):
    done = command("signal", "rule.toml", "NOWHERE.csv", "ONE.csv")
    assert (done.status, done.out.startswith("ONE: "), "NOWHERE" in done.err) == (2, True, True)
