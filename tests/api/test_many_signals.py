"""`signal` as a morning routine: many rules, their results since training, and the drift flag."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import gp_strategies as gps
from tests.made_up import SMALL, SMALL_OPTIONS, bouncing_bars, random_bars, write_prices

ALIVE = bouncing_bars(1500)
TRAINED = 900
STORED = Path(__file__).parents[1] / "format_1"


@pytest.fixture(scope="module")
def found():
    return gps.evolve({"ABC": ALIVE.iloc[:TRAINED]}, settings=SMALL | {"validation.shuffles": 0}, jobs=1)


def dead():
    """The pattern ends with the training."""
    later = random_bars(len(ALIVE), 7).iloc[TRAINED - 1 :].copy()
    later.iloc[:, :4] *= ALIVE.Close.iloc[TRAINED - 1] / later.Close.iloc[0]
    return pd.concat([ALIVE.iloc[:TRAINED], later.iloc[1:]])


def save(name, text, settings=None, **record):
    strategy = gps.Strategy.parse(text)
    replace(strategy, scored_with=strategy.scored_with | (settings or {}), record=record).save(
        f"rules/{name}.toml"
    )


@pytest.fixture
def folders(command):
    Path("prices").mkdir()
    for seed, symbol in enumerate(["AAA", "BBB", "CCC"]):
        write_prices(Path("prices"), symbol, 300, seed)
    save(
        "one",
        "LONG; stop: 50%",
        symbol="aaa",
        found_rule=True,
        trained_from="2001-01-01",
        trained_to="2001-06-29",
    )
    save("two", "SHORT", symbol="BBB")
    save("basket", "LONG if RANK(Close) <= 1 else FLAT", symbol="portfolio", symbols=["AAA", "CCC"])


def pairs(signals):
    return [(one.rule, one.symbol) for one in signals]


ALL = [("basket.toml", "AAA"), ("basket.toml", "CCC"), ("one.toml", "AAA"), ("two.toml", "BBB")]


def test_each_rule_meets_its_own_symbols(folders):
    signals = gps.signals("rules", "prices")
    assert (pairs(signals), signals.errors) == (ALL, [])
    alone = [
        *gps.book("rules/basket.toml", ["prices/AAA.csv", "prices/CCC.csv"]),
        gps.signal("rules/one.toml", "prices/AAA.csv"),
        gps.signal("rules/two.toml", "prices/BBB.csv"),
    ]
    assert [one.model_copy(update={"rule": None, "rule_file": None}) for one in signals] == alone
    assert signals.table.since_start.dropna().tolist() == ["2001-06-29"]


def test_one_rule_alone_meets_every_symbol(folders):
    assert [one.symbol for one in gps.signals("rules/two.toml", "prices")] == ["AAA", "BBB", "CCC"]


def test_a_rule_without_a_symbol_goes_by_its_files_name_or_meets_all(folders):
    save("ccc", "LONG")
    save("general", "LONG")
    assert [pair for pair in pairs(gps.signals("rules", "prices")) if pair not in ALL] == [
        ("ccc.toml", "CCC"),
        *(("general.toml", symbol) for symbol in ("AAA", "BBB", "CCC")),
    ]


def test_symbols_are_found_inside_a_file_and_among_frames(folders):
    frames = {one.symbol: one.bars for one in gps.load_prices("prices")}
    pd.concat(frames, names=["Symbol"]).to_csv("all.csv")
    assert pairs(gps.signals("rules", "all.csv")) == pairs(gps.signals("rules", frames)) == ALL


def test_each_rule_reads_the_prices_in_its_own_way(folders):
    random_bars(300)[["Close"]].assign(Settle=7.0).to_csv("prices/DDD.csv")
    rule = "LONG if Close == 7 else SHORT"
    save("x", rule, {"data": {"columns": {"close": "Settle"}}}, symbol="DDD")
    save("y", rule, symbol="DDD")
    assert [one.position for one in gps.signals("rules", "prices")][-2:] == ["LONG", "SHORT"]


def test_one_bad_file_stops_no_other(folders, command):
    Path("rules/broken.toml").write_text("rule = ")
    save("orphan", "LONG", symbol="ZZZ")
    save("slow", "LONG if Close > SMA(999) else FLAT", symbol="AAA")
    Path("prices/CCC.csv").write_text("nothing here")
    done = command("signal", "rules", "prices", "nowhere.csv", "--json")
    document = json.loads(done.out)
    assert (done.status, [one["rule"] for one in document["signals"]]) == (2, ["one.toml", "two.toml"])
    causes = ["nowhere.csv", "basket.toml: No prices for CCC", "broken.toml", "for ZZZ", "slow.toml: `Close"]
    assert [cause in error for cause, error in zip(causes, document["errors"], strict=True)] == [True] * 5
    assert all(error in done.err for error in document["errors"])


def test_two_different_files_for_one_symbol_are_not_guessed_between(folders):
    Path("old").mkdir()
    write_prices(Path("old"), "BBB", 200)
    (error,) = gps.signals("rules", ["prices", "old"]).errors
    assert "Several files differ: BBB (prices/BBB.csv), BBB (old/BBB.csv)" in error


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["prices", "prices"], "has no rule files"),
        (["rules", "nowhere"], "no such file"),
        (["rules", "prices", "--holdings", "held.csv"], "one account's"),
        (["rules", "prices", "--set", "trading.fe=0"], "Did you mean"),
        (["LONG", "prices", "nowhere.csv", "--together"], "no such file"),
    ],
)
def test_what_leaves_no_signal_is_refused(folders, command, words, cause):
    done = command("signal", *words)
    assert (done.status, done.out, done.err.count(cause)) == (2, "", 1)


def test_the_table_shows_each_part(folders, command):
    save("[red]x", "LONG", symbol="CCC")
    shown, one = command("signal", "rules", "prices").out, gps.signal("rules/one.toml", "prices/AAA.csv")
    returns = [f"{metrics.return_pct:+.1f}%" for metrics in (one.since, one.since_buy_and_hold)]
    parts = ["from 4 rules", "[red]x.toml", "Portfolio of 2", "stay short", f"stop {one.stop:.6g}", one.time]
    assert [part for part in (*parts, *returns, "The rule is LONG") if part not in shown] == []
    assert shown.count("days old") == 1


def test_a_run_with_many_results_gives_a_signal_for_each(folders, command):
    evolve = "evolve", "prices", "--preset", "buy-sell", *SMALL_OPTIONS, "--jobs", 1, "--end", "2001-12-31"
    results = command(*evolve, "--out", "runs/all", "--json").json["results"]
    for rules in ("runs/all", "runs"):
        signals = command("signal", rules, "prices", "--json").json["signals"]
        assert [(one["symbol"], one["rule_file"], one["since"]["start"]) for one in signals] == [
            (one["symbol"], one["rule_file"], "2001-12-31") for one in results
        ]
    own_folder = Path(results[0]["rule_file"]).parent
    assert pairs(gps.signals(own_folder, "prices/BBB.csv")) == [(None, "BBB")]


def test_since_is_the_backtest_after_training(found):
    signal, later = gps.signal(found.strategy, {"ABC": ALIVE}), gps.backtest(found.strategy, ALIVE).periods[0]
    assert (signal.since, signal.since_buy_and_hold) == (later.strategy, later.buy_and_hold)
    assert signal.since.start == found.latest.train.end
    assert gps.signal(found.strategy, {"ABC": ALIVE.iloc[:TRAINED]}).since is None
    assert gps.signal("LONG", ALIVE).since is None


def test_an_edge_that_dies_is_flagged_and_one_that_lives_is_not(found, command):
    found.strategy.save("rules/bounce.toml")
    assert not gps.signal("rules/bounce.toml", {"ABC": ALIVE}).drift.flagged
    dead().to_csv("ABC.csv")
    (signal,) = command("signal", "rules", "ABC.csv", "--json").json["signals"]
    record = found.out_of_sample
    error = (252 / (len(found.equity) - 1) + 252 / (len(ALIVE) - TRAINED)) ** 0.5
    assert signal["drift"] == {
        "flagged": True,
        "sharpe": signal["since"]["sharpe"],
        "record_sharpe": record.sharpe,
        "lowest_plausible": pytest.approx(record.sharpe - 2.326 * error, abs=0.05),
    }
    for rules in ("rules", "rules/bounce.toml"):
        assert "on ABC has drifted" in command("signal", rules, "ABC.csv").out


def test_drift_is_judged_only_against_the_rules_own_record(found):
    strategy, bars = found.strategy, dead()
    damaged = replace(strategy, record=strategy.record | {"out_of_sample": {"sharpe": "high"}})
    unjudged = [
        gps.signal(strategy, {"XYZ": bars}),
        gps.signal(strategy, {"ABC": bars}, settings={"exits.stop": "1%"}),
        gps.signal(strategy, {"ABC": bars.iloc[: TRAINED + 59]}),
        gps.signal(damaged, {"ABC": bars}),
    ]
    assert [(bool(one.since), one.drift) for one in unjudged] == [(True, None)] * 4
    assert gps.signal(strategy, {"ABC": bars.iloc[: TRAINED + 60]}).drift


def test_the_flag_does_not_turn_on_how_ratios_are_scaled(found):
    usual, scaled = (
        gps.signal(found.strategy, {"ABC": dead()}, settings=changes).drift
        for changes in ({}, {"trading.bars_per_year": 4 * 252, "trading.risk_free": 0.05})
    )
    assert (scaled.sharpe, scaled.lowest_plausible) == pytest.approx(
        (2 * usual.sharpe, 2 * usual.lowest_plausible)
    )


def test_a_portfolio_is_judged_as_a_whole():
    prices = {symbol: bouncing_bars(900, seed) for seed, symbol in enumerate("AB")}
    changes = SMALL | {"validation.shuffles": 0, "data.end": "2003-06-30"}
    result = gps.evolve(prices, settings=changes, together=True, jobs=1)
    first, second = gps.signals({"pair": result.strategy}, prices | {"C": random_bars(900)})
    assert (
        first.since
        == second.since
        == gps.backtest(result.strategy, prices, together=True).periods[0].strategy
    )
    assert first.drift.record_sharpe == result.out_of_sample.sharpe


def test_an_older_rule_file_has_no_flag(tmp_path):
    shutil.copy(STORED / "rule.toml", tmp_path / "old.toml")
    (signal,) = gps.signals(tmp_path, STORED / "MADEUP.csv")
    assert (signal.verdict, signal.drift) == ("edge", None)


def test_the_page_has_the_table_the_flags_and_the_errors(found, folders, command):
    found.strategy.save("rules/<i>bounce.toml")
    dead().to_csv("prices/ABC.csv")
    save("orphan", "LONG", symbol="ZZZ")
    assert command("signal", "rules", "prices", "--report", "page.html").status == 2
    page = Path("page.html").read_text("utf-8").partition("</main>")[0]
    parts = ["&lt;i&gt;bounce.toml on ABC has drifted", "DRIFT", "Portfolio of 2", "stay short", "for ZZZ"]
    assert [part for part in parts if part not in page] == []
    assert "<i>" not in page
    assert "stay long" in gps.signals("LONG", ALIVE).report("one.html").read_text("utf-8")
