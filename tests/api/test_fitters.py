"""The walk-forward and the luck test with fitters of the user's own."""

import pytest

import gp_strategies as gps
from tests.made_up import SMALL, random_bars, trending_bars

SETTINGS = SMALL | {"validation.shuffles": 19}


def best_of_a_grid(training, seed):
    rules = [f"LONG if Close > SMA({n}) else CLOSE_LONG" for n in (3, 10)]
    return max(
        rules, key=lambda rule: gps.backtest(rule, training.prices, start=training.start).strategy.sharpe
    )


def test_the_built_in_fitter_gives_what_evolve_does():
    bars = trending_bars()
    result, luck = (
        gps.evolve(bars, settings=SETTINGS, seed=3, jobs=1),
        gps.luck_test(gps.study(bars, settings=SETTINGS), seed=3),
    )
    assert (luck.walk.out_of_sample, luck.walk.buy_and_hold) == (result.out_of_sample, result.buy_and_hold)
    assert (luck.verdict, luck.p_value, luck.shuffled_sharpes) == (
        "edge",
        result.p_value,
        result.shuffled_sharpes,
    )


@pytest.mark.parametrize(("bars", "verdict"), [(trending_bars(), "edge"), (random_bars(900), "no evidence")])
def test_any_fitter_gets_a_verdict_and_leaves_no_file(bars, verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert gps.luck_test(gps.study(bars, settings=SETTINGS), best_of_a_grid).verdict == verdict
    assert not any(tmp_path.iterdir())


def test_a_fitter_sees_nothing_after_its_window():
    seen = []

    def looking(training, seed):
        truths, (prices,) = training.truths(), training.prices
        assert truths["ROC(1) < 0"].equals(prices.bars.Close.diff()[training.start :] < 0)
        seen.append((prices.stamp(-1), seed))

    study = gps.study(random_bars(600), settings=SETTINGS)
    luck = gps.luck_test(study, looking)
    assert [end for end, _ in seen] == [study.market.stamp(test[0]) for _, test in study.plan.folds]
    assert len({seed for _, seed in seen}) == 5
    assert (luck.p_value, luck.shuffled_sharpes, luck.walk.out_of_sample) == (1, [], luck.walk.buy_and_hold)
