"""Saved files open whole. Never regenerate format_1/ or format_2/: migrate instead."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import gp_strategies as gps
from gp_strategies.config import Settings, Trading
from gp_strategies.rules.strategy import SCORED_WITH
from gp_strategies.storage.formats import written_out
from tests.made_up import SMALL, random_bars

STORED = Path(__file__).parent / "format_1"
RULE = "LONG if ROC(1) < 0 else CLOSE_LONG"


def test_a_rule_file_keeps_its_rule_settings_and_verdict():
    strategy = gps.Strategy.load(STORED / "rule.toml")
    assert (str(strategy), strategy.settings.levels.window) == (RULE, 20)
    assert gps.backtest(strategy, STORED / "MADEUP.csv").strategy.final_equity == pytest.approx(16799.2425)
    assert gps.signal(strategy, STORED / "MADEUP.csv").verdict == "edge"


def test_a_run_folder_gives_its_results_and_its_report(tmp_path):
    done = gps.Run(shutil.copytree(STORED / "run", tmp_path / "run"))
    (result,) = done
    assert (str(result.rule), result.verdict, result.p_value) == (RULE, "edge", 0.05)
    assert [len(part) for part in (result.folds, result.trades, result.equity, result.log)] == [2, 36, 98, 12]
    assert result.equity.strategy.iloc[-1] == result.out_of_sample.final_equity == pytest.approx(12942.6292)
    assert [gps.Strategy.load(fold.rule_file).rule for fold in result.folds] == [
        fold.rule for fold in result.folds
    ]
    assert done.summary.verdict.tolist() == ["edge"]
    assert result.verdict_text in done.report().read_text("utf-8")


def test_a_portfolios_committee_at_format_2_keeps_its_results_and_its_verdict(tmp_path):
    stored = STORED.with_name("format_2")
    rule, prices = stored / "rule.toml", stored / "prices"
    assert gps.backtest(rule, prices).strategy.final_equity == pytest.approx(12012.4533)
    assert [one.verdict for one in gps.book(rule, prices)] == ["no evidence"] * 2
    done = gps.Run(shutil.copytree(stored / "run", tmp_path / "run"))
    (result,) = done
    assert str(result.strategy) == str(gps.Strategy.load(rule))
    assert (result.p_value, len(result.trades), result.latest.exits) == (0.15, 8, {"stop": "3 ATR(5)"})
    assert result.equity.strategy.iloc[-1] == pytest.approx(11132.7706)
    assert result.verdict_text in done.report().read_text("utf-8")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("run.json", '{"format": 3}', "has format 3"),
        ("*/result.json", "{", "damaged"),
        ("*/equity.csv", "", "damaged"),
    ],
)
def test_a_newer_or_damaged_folder_is_refused_by_name(tmp_path, file, content, cause):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    next(folder.glob(file)).write_text(content)
    with pytest.raises(gps.InputError, match=cause):
        gps.Run(folder).report()


def test_a_later_default_does_not_change_an_old_rule(tmp_path, monkeypatch):
    (file := tmp_path / "bare.toml").write_text(f'format = 1\nrule = "{RULE}"')
    before = gps.backtest(file, STORED / "MADEUP.csv").strategy

    class Later(Settings):
        trading: Trading = Trading(fee=0.01, cash=5, shares="whole")

    monkeypatch.setattr("gp_strategies.rules.strategy.Settings", Later)
    monkeypatch.setattr("gp_strategies.config.settings.Settings", Later)
    assert gps.backtest(file, STORED / "MADEUP.csv").strategy == before
    assert gps.backtest(RULE, STORED / "MADEUP.csv").strategy != before


def test_the_migration_knows_every_setting_that_a_rule_is_scored_with():
    today, filled = (
        Settings().model_dump(include=set(SCORED_WITH), exclude_none=True),
        written_out({}, SCORED_WITH),
    )
    assert {name: set(table) for name, table in today.items()} == {
        name: {key for key in table if table[key] is not None} for name, table in filled.items()
    }


@pytest.mark.parametrize(
    ("newer", "expected"),
    [({}, 1), ({"data.gaps": "skip"}, 2), ({"data.splits": {"prices.2001-05-01": 1}}, 2)],
)
def test_format_1_is_written_wherever_nothing_newer_is_used(tmp_path, newer, expected):
    result = gps.evolve(random_bars(400), "buy-sell", settings=SMALL | newer, out=tmp_path)
    rule, saved = (
        tomllib.loads(result.rule_file.read_text()),
        json.loads(result.rule_file.with_name("result.json").read_text()),
    )
    assert rule["format"] == json.loads((tmp_path / "run.json").read_text())["format"] == expected
    assert gps.Run(tmp_path)[0].settings == result.settings
    if expected == 1:
        stored = json.loads(next(STORED.glob("run/*/result.json")).read_text())["settings"]
        assert {name: set(table) for name, table in saved["settings"].items()} == {
            name: set(table) for name, table in stored.items()
        }
        assert all(set(rule[name]) <= set(stored[name]) for name in stored if name in rule)
