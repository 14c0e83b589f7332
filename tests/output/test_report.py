import os
import re
import shlex
import subprocess
import sys
from html import unescape

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.config import load_settings
from gp_strategies.output import advice, listings, sentences
from gp_strategies.output.report import backtest_page, in_notebook, rendering, result_page
from gp_strategies.output.words import in_words
from gp_strategies.validation.outcome import Source
from tests.made_up import random_bars, random_prices
from tests.output.reported import (
    AWKWARD,
    QUICK,
    experiment_in,
    intraday_backtest,
    markup,
    no_rule_together,
    table_of,
    text_of,
    with_edge,
)


def test_a_result_is_told_in_order():
    result = with_edge()
    page = result_page(result)
    order = ["verdict", "rule", "account", "calendar", "luck", "windows", "generations", "trades", "record"]
    assert re.findall(r'<section id="(\w+)"', page) == order
    assert result.verdict == "edge"
    said = {
        "verdict": [
            result.verdict_text,
            listings.percent(result.out_of_sample.return_pct),
            "252 bars a year",
            advice.order(result.signals[0]),
        ],
        "rule": [*in_words(result.rule), result.signals[0].why],
        "luck": sentences.checks(result),
        "windows": [str(fold.rule) for fold in result.folds],
        "generations": ["hindsight"],
        "record": [f"deap {result.versions['deap']}"],
    }
    for section, phrases in said.items():
        assert [phrase for phrase in phrases if phrase not in text_of(page, section)] == []
    assert table_of(page, "bins")["count"].sum() == 19
    assert table_of(page, "marker")["value"].item() == result.out_of_sample.sharpe
    assert table_of(page, "account")["strategy"].to_numpy() == pytest.approx(result.equity["strategy"])


def test_a_search_that_holds_says_so_and_shows_what_it_rejected():
    result = no_rule_together()
    page = result_page(result)
    assert sentences.why_no_rule(result) in text_of(page, "rule")
    assert all(str(one.rule) in text_of(page, "rule") for one in [result.latest.best, *result.front])
    assert "no luck test" in text_of(page, "luck")
    assert 'rule = "LONG"' not in text_of(page, "rule") + str(result) and "\nLONG\n" not in str(result)


def test_a_stand_ins_backtest_does_not_pass_for_a_chosen_rule():
    backtest = gps.backtest(no_rule_together().strategy, random_prices(600))
    assert "found no rule" in str(backtest) and "was chosen" not in str(backtest)


def test_stocks_together_have_a_row_each_and_no_price_chart():
    page = result_page(no_rule_together())
    assert "ONE" in text_of(page, "symbols") and AWKWARD in text_of(page, "symbols")
    assert 'data-chart="price' not in page
    assert text_of(page, "repeat") == 'gps.evolve(prices, seed=0, together=True, config="settings.toml")'


def test_a_backtest_without_trades_has_no_made_up_ratios():
    text = text_of(backtest_page(intraday_backtest("CLOSE_LONG")))
    assert "There were no trades" in text and "n/a" in text
    assert not re.search(r"\bnan\b", text, re.IGNORECASE)


def test_symbols_files_and_commands_stay_text():
    source = Source(symbol=AWKWARD, file=f"-{AWKWARD} $(x).csv", bars=1, sha256="0")
    page = result_page(with_edge().model_copy(update={"prices": [source], "notes": [AWKWARD]}), AWKWARD)
    assert '<b>&"' not in page and page.count("</script>") == 2
    assert shlex.split(text_of(page, "repeat"))[:3] == ["gp-strategies", "evolve", f"./{source.file}"]


def test_the_command_and_settings_in_the_page_repeat_the_run(tmp_path):
    random_bars(400).to_csv(tmp_path / "my prices.csv")
    first = gps.evolve(tmp_path / "my prices.csv", settings=QUICK, seed=7, out=tmp_path / "first", jobs=1)
    page = (tmp_path / "first" / "report.html").read_text("utf-8")
    (tmp_path / "settings.toml").write_text(text_of(page, "settings"), "utf-8")
    assert load_settings(config=tmp_path / "settings.toml") == first.settings
    command = [sys.executable, "-m", "gp_strategies", *shlex.split(text_of(page, "repeat"))[1:]]
    subprocess.run([*command, "--out", "second"], cwd=tmp_path, check=True, capture_output=True)
    again = (tmp_path / "second" / "report.html").read_text("utf-8")
    assert "--out second" in text_of(again, "record")
    assert re.sub(r"<h3>The command that made.*?</pre>", "", markup(again)).split() == markup(page).split()


def test_a_million_bars_fit_in_five_megabytes_with_their_extremes():
    result, bars = with_edge(), 1_000_000
    walks = 1e4 * np.exp(np.random.default_rng(0).normal(0, 1e-3, (bars, 3)).cumsum(axis=0))
    times = pd.date_range("2020-01-01", periods=bars, freq="min", name="time")
    equity = pd.DataFrame(walks, times, ["strategy", "buy_and_hold", "close"]).assign(position=1.0)
    equity.iloc[123_457, 2] *= 9
    trades = result.trades.sample(300_000, replace=True, random_state=0)
    page = result_page(
        result.model_copy(update={"equity": equity, "trades": trades, "folds": result.folds * 500})
    )
    assert len(page.encode()) < 5e6
    drawn = table_of(page, "account")
    for name in ("strategy", "buy_and_hold", "close"):
        for pick in (np.min, np.max, lambda line: line.iloc[0], lambda line: line.iloc[-1]):
            assert pick(drawn[name]) == pytest.approx(pick(equity[name]))
    assert drawn["drawdown"].min() == pytest.approx(
        (equity["strategy"] / equity["strategy"].cummax() - 1).min()
    )
    assert "2,000 of 300,000" in text_of(page, "trades") and "trades.csv" in text_of(page, "trades")
    assert f"latest 200 of {len(result.folds) * 500:,} windows" in text_of(page, "windows")


def test_a_notebook_gets_the_whole_page_in_a_frame():
    page = result_page(with_edge())
    frame = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', in_notebook(page))
    assert unescape(frame[1]) == page


def test_an_experiment_compares_its_runs_and_leads_to_each(tmp_path):
    run = experiment_in(tmp_path)
    page = (run.path / "report.html").read_text("utf-8")
    assert sentences.family_verdict(run.summary) in text_of(page, "verdict")
    assert run.errors[0] in text_of(page, "errors")
    for name, column in (("symbols", "symbol"), ("seeds", "seed"), ("points", "search.population")):
        medians = run.summary.groupby(column, sort=False)["sharpe_lead"].median()
        assert table_of(page, name)["group"].tolist() == list(map(str, medians.index))
        assert table_of(page, name)["sharpe_lead"].tolist() == pytest.approx(medians.tolist())
    links = re.findall(r'<a href="([^"]+)"', markup(page))
    assert len(links) == len(run) == 8
    for link, result in zip(links, run):
        assert result.verdict_text in text_of((run.path / link).read_text("utf-8"))
        assert (run.path / link).stat().st_size < 100_000


def test_only_missing_or_stale_pages_are_written_again(tmp_path):
    run = experiment_in(tmp_path, seeds=[1])
    missing, stale, *others = sorted(run.path.glob("*/report.html"))
    untouched = [*others, run.path / "report.html", run.path / "gp-strategies-report.js"]
    before = [path.stat().st_ino for path in untouched], missing.read_bytes(), stale.read_bytes()
    missing.unlink()
    stale.write_text("old")
    os.utime(stale, (0, 0))
    run.report()
    assert ([path.stat().st_ino for path in untouched], missing.read_bytes(), stale.read_bytes()) == before


@pytest.mark.parametrize("writable", [True, False])
def test_vega_is_bundled_once_where_there_is_a_cache(tmp_path, monkeypatch, writable):
    bundles = iter(["first", "second"])
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda: next(bundles))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if not writable:
        (tmp_path / "cache").touch()
    assert [rendering._vega(), rendering._vega()] == ["first", "first" if writable else "second"]
