"""The search over portfolios, its presets and its luck test."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.trading.ratios import Ratios
from gp_strategies.validation.flipping import flipped_sharpes, lead_of
from gp_strategies.validation.luck import Shuffles

QUICK = {"search.population": 10, "search.generations": 1}
FEW_RANKS = QUICK | {"search.pool": ["PERCENTILE(ROC([20, 120])) > [30, 70]", "RANK(VOLATILITY(60)) <= 2"]}
FEW_TRENDS = QUICK | {"search.pool": ["ROC([20, 60, 120, 250]) > 0", "Close > SMA([50, 200])"]}


@pytest.fixture
def panels(markets):
    return importlib.import_module("panels")


def accounts(seed, beta=1.0, lead_t=0.0, bars=1500):
    """Two accounts' equity in a fast-rising market, with fat tails and volatility that comes in spells."""
    rng = np.random.default_rng(seed)
    spells = np.repeat(rng.lognormal(0, 0.5, bars // 50), 50)
    market, own = 0.006 * spells * rng.standard_t(5, (2, bars))
    market += 0.002
    ours = beta * market + own + lead_t * own.std() / np.sqrt(bars)
    return pd.DataFrame({"strategy": ours, "buy_and_hold": market}).add(1).cumprod()


def share_passing(count, **account):
    tests = (Shuffles.flipped(accounts(seed, **account), 252, 0, False, 99, seed) for seed in range(count))
    return np.mean([test.p_value <= 0.05 for test in tests])


@pytest.mark.parametrize("beta", [0.3, 2])
def test_flips_pass_one_in_twenty_without_a_lead_whatever_the_beta(beta):
    assert 0.025 <= share_passing(400, beta=beta) <= 0.08


def test_flips_pass_a_lead_with_a_t_of_four_and_never_a_loss():
    assert share_passing(100, lead_t=4) >= 0.93
    assert share_passing(100, lead_t=-4) == 0


def test_flips_start_with_the_leads_own_sharpe_and_more_of_them_continue_the_series():
    lead = lead_of(*accounts(0).pct_change().dropna().to_numpy().T, 0)
    sharpes = flipped_sharpes(lead, 252, 0, 50)
    assert sharpes[0] == pytest.approx(Ratios.of(lead[None], 252, 0).sharpe()[0])
    assert flipped_sharpes(lead, 252, 0, 20) == sharpes[:21]


def test_a_bet_on_high_beta_in_a_rising_market_is_no_edge():
    passed = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        returns = rng.normal(0.0015, 0.008, (1500, 1)) * np.linspace(0.4, 2, 8)
        returns += rng.normal(0, 0.003, returns.shape)
        days = pd.bdate_range("2001-01-01", periods=1500)
        closes = pd.DataFrame(50 * (1 + returns).cumprod(axis=0), days, [f"S{n}" for n in range(8)])
        study = gps.study(closes, "rotation", settings=FEW_RANKS)
        luck = gps.luck_test(study, lambda training, seed: "LONG if RANK(VOLATILITY(60)) <= 2 else FLAT")
        ours = luck.walk.out_of_sample
        assert ours.beta > 1.4
        assert ours.return_pct > 1.5 * luck.walk.buy_and_hold.return_pct
        passed += luck.p_value <= 0.05
    assert passed <= 1


def test_a_noise_panel_is_ragged_and_moves_together_without_memory(panels):
    closes = pd.DataFrame({symbol: bars.Close for symbol, bars in panels.noise_panel(0).items()})
    returns = closes.pct_change()
    assert closes.apply(pd.Series.first_valid_index).nunique() > 3
    assert closes.apply(pd.Series.last_valid_index).nunique() > 1
    assert closes.notna().sum().max() < len(closes)
    assert returns.corr().to_numpy().min() > 0.05
    assert returns.abs().apply(pd.Series.autocorr).mean() > 0.05
    assert abs(returns.apply(pd.Series.autocorr).mean()) < 0.03


@pytest.mark.parametrize("closes_only", [False, True])
def test_rotation_finds_planted_momentum_even_in_closes_alone(panels, closes_only):
    panel, _ = panels.planted_panel(panels.momentum, 0)
    prices = {symbol: bars[["Close"]] if closes_only else bars for symbol, bars in panel.items()}
    luck = gps.luck_test(gps.study(prices, "rotation", settings=FEW_RANKS))
    assert luck.verdict == "edge"
    assert "ROC(120)" in str(luck.walk.strategies[-1].rule)


def test_a_rotation_among_lagging_closes_is_fragile(panels):
    panel = panels.noise_panel(0, symbols=8, bars=1500)
    lagging = {symbol: bars[["Close"]].ewm(alpha=0.4).mean() for symbol, bars in panel.items()}
    daily = QUICK | {"sizing.rebalance": "bar", "search.pool": ["PERCENTILE(ROC([1, 5])) > [30, 70]"]}
    assert gps.luck_test(gps.study(lagging, "rotation", settings=daily)).verdict == "fragile"


def test_a_committee_is_found_and_its_file_backtests_to_its_folds_figures(panels, tmp_path):
    panel, _ = panels.planted_panel(panels.trend, 0, symbols=8, bars=2500)
    panel = {symbol: bars for symbol, bars in panel.items() if len(bars) > 2400}
    result = gps.evolve(panel, "trend", settings=FEW_TRENDS, out=tmp_path, jobs=1)
    committees = [fold for fold in result.folds if "rules = [" in Path(fold.rule_file).read_text()]
    assert committees
    for fold in committees:
        again = gps.backtest(fold.rule_file, panel, start=fold.test.start, end=fold.test.end)
        assert again.strategy.trades == fold.test.trades > 0
        assert again.strategy.final_equity == pytest.approx(fold.test.final_equity)
        assert again.buy_and_hold.final_equity == pytest.approx(fold.buy_and_hold.final_equity)


@pytest.mark.parametrize(("preset", "settings"), [("trend", FEW_TRENDS), ("rotation", FEW_RANKS)])
@pytest.mark.parametrize("change", ["other prices", "delisted", "a newcomer"])
def test_a_symbols_later_bars_change_no_earlier_search(panels, preset, settings, change):
    panel, cut = panels.noise_panel(3, symbols=6, bars=1500), pd.Timestamp("2004-01-02")
    first = panel["S00"]
    is_later = first.index > cut
    changed = {
        "other prices": {"S00": first.mul(np.exp(0.004 * is_later.cumsum()), axis=0)},
        "delisted": {"S00": first[is_later.cumsum() <= 1]},
        "a newcomer": {"NEW": first[is_later]},
    }[change]

    def searches(prices):
        found = {}

        def fit(training, seed):
            search = gps.evolve_window(training, seed)
            found[training.end] = str(search.strategy_of(search.best)), search.best.score

        windows = {"validation": {"train": 500, "test": 130, "window": "growing"}}
        gps.walk_forward(gps.study(prices, preset, settings=settings | windows), fit)
        return found

    before, after = searches(panel), searches(panel | changed)
    earlier = [end for end in before if pd.Timestamp(end) <= cut]
    assert len(earlier) > 1
    assert [after[end] for end in earlier] == [before[end] for end in earlier]
    assert after != before


@pytest.mark.parametrize("preset", ["trend", "rotation"])
def test_a_portfolios_demo_finds_the_trends_and_says_that_they_are_made_up(command, preset):
    done = command("demo", "--preset", preset, "--jobs", 1, "--json")
    [result] = done.json["results"]
    assert (result["symbol"], result["verdict"]) == ("portfolio", "edge")
    assert all(stock["symbol"].startswith("MADE-UP") for stock in result["stocks"])
    assert "made up" in done.err
