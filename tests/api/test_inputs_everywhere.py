"""Inputs and the clock, through files, the search and the luck test."""

from pathlib import Path

import numpy as np
import pytest

import gp_strategies as gps
from tests.made_up import SMALL, random_bars, write_prices

RULE = "LONG if X.Close > X.SMA(5) else CLOSE_LONG"


def test_an_inputs_path_is_relative_to_its_file_and_a_saved_rule_works_elsewhere(command, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    prices, other = write_prices(tmp_path, "A"), write_prices(folder, "x", seed=1)
    (folder / "rule.toml").write_text(f'format = 2\nrule = "{RULE}"\ndata.inputs.X = "x.csv"')
    (folder / "config.toml").write_text('[data.inputs]\nX = "x.csv"')
    gps.Strategy.load(Path("mine/rule.toml")).save("moved.toml")
    expected = gps.backtest(RULE, gps.load_prices(prices, inputs={"X": gps.load_prices(other)[0].bars})[0])
    for words in (["mine/rule.toml"], ["moved.toml"], [RULE, "--config", "mine/config.toml"]):
        found = command("backtest", *words, prices, "--json").json["strategy"]
        assert found["final_equity"] == expected.strategy.final_equity != 10_000


@pytest.mark.parametrize("entry", ["HOUR == [2, 3, 4]", 'COLUMN("X") > [-1, 0, 1]', "X.Close > [-1, 0, 1]"])
def test_a_planted_edge_passes_the_luck_test(entry):
    bars = random_bars(2400, freq="h")
    signal = (bars.index.hour == 3) - 0.04 if "HOUR" in entry else np.random.default_rng(1).normal(size=2400)
    bodies = np.append(0, signal[:-1]) * (0.02 if "HOUR" in entry else 0.004)
    bars.iloc[:, :4] *= np.exp(bodies.cumsum())[:, None]
    bars["Open"] /= np.exp(bodies)
    settings = SMALL | {"search.pool": entry, "validation.shuffles": 19}
    timing = {"data.offset.X": "0h", "data.same_close": "X"}
    prices = gps.load_prices(bars.assign(X=signal), timing, inputs={"X": bars.assign(X=signal).X})
    assert gps.luck_test(gps.study(prices, settings=settings)).p_value == 0.05


def test_predicates_that_differ_in_a_sign_have_their_own_names():
    pool = [f"High {sign} Low > 1" for sign in "+-*/"] + [f"ROC(1) {sign} 0" for sign in (">", ">=", "==")]
    assert len(set(gps.study(random_bars(900), settings={"search.pool": pool}).pset.arguments)) == 7
