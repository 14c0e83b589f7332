import re

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.config import Validation
from gp_strategies.market.halts import halted
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.output.report import result_page
from gp_strategies.validation.checks import deflated_sharpe
from gp_strategies.validation.fills import Doubt
from gp_strategies.validation.luck import Shuffles, most_shuffles
from gp_strategies.validation.shuffling import shuffled
from gp_strategies.validation.verdict import holm, verdict
from tests.made_up import SMALL, bouncing_bars, ledger_of, random_bars, random_prices, trending_bars
from tests.output.reported import markup


def settled(real, sharpes, most):
    shuffles = Shuffles(real, False, most, sharpes)
    return (shuffles.p_value, len(shuffles.sharpes)) if shuffles.settled else None


def numbered(bars):
    """Volume tells where a shuffled bar came from."""
    return Prices("X", bars.assign(Volume=bars.index.as_unit("s").asi8.astype(float)), 252)


def origins(stock):
    return pd.to_datetime(stock.bars.Volume.to_numpy(), unit="s")


def mixed(*stocks, after=50, block=1, seed=0):
    return shuffled(Market(stocks), after, block, np.random.default_rng(seed)).prices


def shapes(bars):
    return bars[["Open", "High", "Low", "Close"]].div(bars.Close.shift(), axis=0)


def test_whole_bars_move_and_the_first_training_window_stays():
    real = numbered(random_bars(300))
    (other,) = mixed(real)
    pd.testing.assert_frame_equal(other.bars.iloc[:51], real.bars.iloc[:51], check_exact=True)
    assert sorted(origins(other)) == list(real.times)
    assert (origins(other) != real.times).sum() > 240
    np.testing.assert_allclose(shapes(other.bars), shapes(real.bars).loc[origins(other)])


def test_blocks_stay_together():
    real = numbered(random_bars(251))
    sources = real.times.get_indexer(origins(mixed(real, block=10)[0]))[51:].reshape(20, 10)
    assert (np.diff(sources) == 1).all()
    assert sorted(sources[:, 0]) != list(sources[:, 0])


@pytest.mark.parametrize("block", [1, 6, 48])
def test_intraday_bars_keep_their_time_of_day(block):
    real = numbered(random_bars(24 * 22, freq="h"))
    sources = origins(mixed(real, after=47, block=block)[0])
    assert (sources.hour == real.times.hour).all()
    assert (sources != real.times).mean() > 0.5
    assert (np.diff(real.times.get_indexer(sources)[48:].reshape(-1, block)) == 1).all()


def test_one_permutation_serves_all_stocks_among_dates_that_they_share():
    old, new = (
        numbered(random_bars(300)),
        numbered(random_bars(300, 1).iloc[[bar for bar in range(150, 300) if bar % 7]]),
    )
    mixed_old, mixed_new = mixed(old, new)
    source = pd.Series(origins(mixed_old), old.times)
    assert (source[new.times].to_numpy() == origins(mixed_new)).all()
    assert sorted(origins(mixed_new)) == list(new.times)
    assert (origins(mixed_new) != new.times).mean() > 0.9


def test_halted_bars_stay_halted_wherever_they_go():
    bars = random_bars(300)
    bars.iloc[100:130] = [*[bars.Close.iloc[99]] * 4, 0]
    (other,) = mixed(Prices("X", bars, 252))
    assert halted(other.bars).tolist() == (other.bars.Volume == 0).tolist() != halted(bars).tolist()


def test_plain_holding_passes_about_one_time_in_twenty():
    def sharpe(stock):
        return ledger_of(stock, [True] * 150, 50).sharpe

    def p_value(seed):
        bars = random_bars(150, seed)
        # Opens that the close takes back: shuffling gaps apart from bodies would add volatility.
        bars["Open"] *= np.random.default_rng(seed).lognormal(0, 0.01, 150)
        real, sharpes = Prices("X", bars, 252), []
        target = sharpe(real)
        while not (result := settled(target, sharpes, 19)):
            sharpes.append(sharpe(mixed(real, seed=[seed, len(sharpes)])[0]))
        return result[0]

    assert 0.02 <= np.mean([p_value(seed) <= 0.05 for seed in range(250)]) <= 0.09


def test_the_p_value_counts_the_real_market_and_stops_at_the_tenth_match():
    assert settled(1, [0] * 198, 199) is None
    assert settled(1, [0] * 199, 199) == (1 / 200, 199)
    assert settled(1, [2] * 9 + [0] * 190, 199) == (10 / 200, 199)
    assert settled(1, [0, 1] * 10 + [5], 199) == (10 / 20, 20)
    assert settled(1, [0] * 19 + [2] * 10, 19) == (1 / 20, 19)


def test_the_number_of_shuffles_lets_a_corrected_p_reach_the_mark():
    assert [most_shuffles(Validation(), results) for results in (1, 5, 33)] == [199, 199, 1319]
    assert most_shuffles(Validation(shuffles=39), 2) == 39
    with pytest.raises(gps.InputError, match="at least 39"):
        most_shuffles(Validation(shuffles=38), 2)


def test_holm_equals_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p_values = 10 / np.random.default_rng(0).integers(10, 2000, 12)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    assert (holm([1 / 60, 1, 1])[0], holm([10 / 15]), holm([])) == (0.05, [10 / 15], [])


def test_verdicts():
    assert [verdict(0.05, 1, 0.5), verdict(0.05, 0.5, 0.5), verdict(0.051, 1, 0.5)] == [
        "edge",
        "no better than holding",
        "no evidence",
    ]


def test_an_edge_must_also_beat_cash():
    assert [verdict(0.01, sharpe, -1) for sharpe in (-0.2, 0, 0.2)] == [
        *["no better than holding"] * 2,
        "edge",
    ]


@pytest.mark.parametrize(("holding_sharpe", "least"), [(1, 1.5), (-1, 1)])
def test_a_lead_is_fragile_if_half_of_it_needs_doubtful_fills(holding_sharpe, least):
    def judged(p_value, left):
        return verdict(p_value, 2, holding_sharpe, Doubt(reason="", fills_pct=100, sharpe=left))

    assert [judged(0.05, least), judged(0.05, least - 0.01), judged(0.06, 0)] == [
        "edge",
        "fragile",
        "no evidence",
    ]


def test_bailey_and_lopez_de_prados_example():
    assert deflated_sharpe(2.5 / 250**0.5, 0.5 / 250, 100, 1250, -3, 10) == pytest.approx(
        (0.1132, 0.9004), abs=5e-5
    )


def test_a_planted_edge_is_found():
    result = gps.evolve(bars := trending_bars(), settings=SMALL | {"validation.shuffles": 39}, jobs=1)
    assert (result.verdict, result.p_value, len(result.shuffled_sharpes)) == ("edge", 1 / 40, 39)
    assert str(result).startswith(f"Evidence of an edge in prices from {result.out_of_sample.start}")
    assert gps.signal(result.strategy, bars).verdict_text == result.verdict_text


def test_a_bounce_is_fragile_and_its_checks_hold():
    result = gps.evolve(bars := bouncing_bars(), settings=SMALL | {"validation.shuffles": 19}, jobs=1)
    assert (result.verdict, result.p_value) == ("fragile", 1 / 20)
    assert "as between a bid and an ask" in result.verdict_text
    assert gps.signal(result.strategy, bars).verdict_text == result.verdict_text

    checks, lead = result.checks, result.out_of_sample.sharpe - result.buy_and_hold.sharpe
    assert 0 < checks.sharpe_lead_interval[0] < lead < checks.sharpe_lead_interval[1]
    assert checks.deflated_sharpe > 0.95
    assert checks.delayed.sharpe < 0
    (rule,) = {fold.rule for fold in result.folds}
    costly = gps.backtest(
        gps.Strategy(rule),
        bars,
        start=result.out_of_sample.start,
        settings={"trading.fee": checks.break_even_fee},
    )
    assert costly.strategy.sharpe == pytest.approx(costly.buy_and_hold.sharpe, abs=0.01)


def test_noise_stops_early_with_no_evidence():
    result = gps.evolve(random_prices(600), settings=SMALL | {"search.hurdle": 0}, jobs=1)
    assert (result.verdict, result.p_value) == ("no evidence", 10 / len(result.shuffled_sharpes))


def test_a_search_that_found_no_rule_needs_no_shuffles():
    result = gps.evolve(random_prices(600), settings=SMALL, jobs=1)
    assert (result.verdict, result.p_value, result.p_adjusted) == ("no evidence", 1, 1)
    assert (result.shuffled_sharpes, result.checks) == ([], None)
    assert "found no rule" in result.verdict_text
    for text in (str(result), markup(result_page(result))):
        assert re.findall(r"\bp = |shuffled|Deflated|Luck|be luck", text) == []


def test_a_run_corrects_for_searches_without_a_rule_and_names_fragile_leads(tmp_path):
    stocks = [Prices("BOUNCE", bouncing_bars(), 252), random_prices(600)]
    done = gps.run(gps.Experiment(stocks, settings=SMALL | {"validation.shuffles": 39}), out=tmp_path, jobs=1)
    assert done.summary[["p_value", "p_adjusted", "verdict"]].to_numpy().tolist() == [
        [0.025, 0.05, "fragile"],
        [1, 1, "no evidence"],
    ]
    reason = done[0].checks.doubt.reason
    assert done.summary.fragile_because[0] == reason
    assert f"BOUNCE, because {reason}" in " ".join(str(done).split())
    assert 'class="verdict fragile"' in done.report().read_text("utf-8")
