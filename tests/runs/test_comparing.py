"""The comparison's figures equal SciPy's and statsmodels', and seeds never pass for markets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import gp_strategies as gps
from gp_strategies.runs import ranks


def summary_of(leads):
    """From an array by symbol, seed and grid point."""
    leads = np.asarray(leads, float)
    runs = pd.MultiIndex.from_product(map(range, leads.shape), names=["symbol", "seed", "search.elite"])
    return pd.DataFrame({"sharpe_lead": leads.ravel()}, runs).reset_index().astype({"symbol": str})


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).round(6)


def test_one_symbols_figures_are_the_textbook_ones():
    (leads,) = noise(1, 20, 3) + np.array([0, 0.2, 1.5])
    compared = gps.compare(summary_of([leads]).sample(frac=1, random_state=0).sort_values("search.elite"))
    pairs = [(leads[:, point], leads[:, against]) for point, against in ((1, 0), (2, 0), (2, 1))]
    p_values = [stats.wilcoxon(*pair).pvalue for pair in pairs]
    assert (compared.unit, compared.units) == ("seed", 20)
    assert compared.p_value == pytest.approx(stats.friedmanchisquare(*leads.T).pvalue)
    assert compared.pairs.p_value.tolist() == pytest.approx(p_values)
    assert compared.pairs.p_adjusted.tolist() == pytest.approx(multipletests(p_values, method="holm")[1])
    assert compared.pairs.a.tolist() == pytest.approx([stats.mannwhitneyu(*pair)[0] / 400 for pair in pairs])
    assert compared.points.a.tolist()[1:] == compared.pairs.a.tolist()[:2]
    assert compared.points["median"].tolist() == pytest.approx(np.median(leads, axis=0))
    for values, point in zip(leads.T, compared.points.itertuples()):
        assert (point.low, point.high) == pytest.approx(stats.quantile_test(values).confidence_interval())
    assert compared.pairs.differs.tolist() == [False, True, True]
    assert "higher with search.elite = 2 than with 0" in compared.finding


def test_many_seeds_on_two_symbols_are_two_observations():
    summary = summary_of(noise(2, 30, 2) + np.array([0, 3]))
    by_symbol, by_seed = gps.compare(summary), gps.compare(summary, unit="seed")
    assert (by_symbol.unit, by_symbol.units, by_symbol.plain_p, by_symbol.differ) == ("symbol", 2, 0.5, False)
    assert "that takes 6" in by_symbol.notes[1] and "--unit seed" in by_symbol.notes[1]
    assert (by_seed.units, by_seed.differ) == (30, True)
    assert "nothing of other symbols" in by_seed.notes[0]


def test_the_two_spreads_are_kept_apart_and_a_is_within_symbols():
    levels, jitter = np.array([0, 10, 20])[:, None, None], np.array([-0.1, 0, 0.1])[:, None]
    points = gps.compare(summary_of(levels + jitter + np.array([0, 1]))).points
    assert points.seed_spread.tolist() == pytest.approx([0.1, 0.1])
    assert points.symbol_spread.tolist() == pytest.approx([10, 10])
    assert (points.a[1], points.difference[1], points["rank"].tolist()) == (1, 1, [2, 1])


@pytest.mark.parametrize("shape", [(1, 1, 2), (1, 1, 3), (1, 9, 1), (4, 1, 1)])
def test_too_little_to_test_says_so(shape):
    compared = gps.compare(summary_of(noise(*shape)))
    assert compared.finding.startswith("Nothing to test")
    assert (compared.p_value, compared.differ, len(compared.pairs)) == (None, False, 0)
    assert compared.points["median"].notna().all()
    assert all(compared.export(to) for to in ("markdown", "latex", "csv")) and "nan" not in str(compared)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [2, 3])
def test_ties_are_no_difference(points):
    compared = gps.compare(summary_of(noise(8, 2, 1).repeat(points, axis=2)))
    assert compared.finding.startswith("No difference") and compared.p_value == 1
    assert compared.pairs[["a", "p_adjusted", "tied"]].drop_duplicates().to_numpy().tolist() == [[0.5, 1, 8]]


def test_the_side_is_right_when_most_units_tie():
    leads = np.zeros((1, 30, 2))
    leads[0, :8, 0] = np.arange(1, 9)
    assert "higher with search.elite = 0 than with 1 (A = 0.63)" in gps.compare(summary_of(leads)).finding


def test_a_run_without_its_partners_is_left_out():
    summary = summary_of(noise(7, 1, 2))
    compared, whole = gps.compare(summary.drop(index=0)), gps.compare(summary.drop(index=[0, 1]))
    assert (compared.units, compared.unpaired, compared.p_value) == (6, 1, whole.p_value)
    assert compared.notes[-1].endswith("at every grid point: 1.")
    with pytest.raises(gps.InputError, match="no symbol and seed has a result at every"):
        gps.compare(summary.loc[[0, 3]])


def test_a_large_grid_is_set_against_its_first_point():
    compared = gps.compare(summary_of(noise(1, 4, 31)))
    assert compared.pairs.against.tolist() == ["0"] * 30
    assert "only set against the first" in compared.export("markdown")


def test_a_tiny_p_value_is_not_corrected_to_zero():
    pairs = gps.compare(summary_of(noise(1, 40, 3) + np.array([0, 50, 100]))).pairs
    assert pairs.p_adjusted.between(3 * 2 / 2**40, 1e-6).all()


def test_luck_that_a_seed_brings_to_all_symbols_is_no_difference():
    tables = (noise(40, 8, 2, seed=trial) + 0.3 * noise(1, 8, 2, seed=trial + 500) for trial in range(100))
    trials = [gps.compare(summary_of(table)) for table in tables]
    assert sum(one.plain_p <= 0.05 for one in trials) > 25
    assert sum(one.differ for one in trials) <= 12
    fooled = next(one for one in trials if one.plain_p <= 0.05 and not one.differ)
    assert "allowing for each seed's luck" in fooled.finding and not fooled.pairs.differs.any()
    assert gps.compare(summary_of(noise(40, 8, 2) + 0.3 * noise(1, 8, 2, seed=1) + np.array([0, 1]))).differ


@pytest.mark.parametrize("seeds", [1, 2, 3])
def test_a_few_seeds_luck_is_no_difference_either(seeds):
    tables = (noise(40, seeds, 2, seed=n) + noise(1, seeds, 2, seed=n + 500) for n in range(100))
    trials = [gps.compare(summary_of(table)) for table in tables]
    assert sum(one.plain_p <= 0.05 for one in trials) > 50
    assert sum(one.differ for one in trials) <= 9


def test_one_seed_gives_figures_but_no_finding():
    compared = gps.compare(summary_of(noise(40, 1, 2) + np.array([0, 3])))
    assert (compared.p_value, compared.differ, compared.pairs.differs[0]) == (None, False, False)
    assert compared.finding.startswith("No finding") and compared.pairs.higher[0] > 35
    assert "nan" not in str(compared) + compared.export("latex")


def test_a_seeds_luck_sets_no_pair_apart_beside_a_true_difference():
    tables = (noise(40, 4, 3, seed=n) + 0.4 * noise(1, 4, 3, seed=n + 500) for n in range(40))
    pairs = [gps.compare(summary_of(table + np.array([0, 0, 5]))).pairs for table in tables]
    assert sum(one.p_value[0] <= 0.05 for one in pairs) > 12
    found = sum(one.differs.astype(int) for one in pairs)
    assert found[0] <= 3 and min(found[1:]) > 32


def test_seeds_are_allowed_for_though_each_symbol_lacks_one():
    summary = summary_of(noise(40, 4, 2) + np.array([[0, 4], [0, -2], [0, 3], [0, -2]]))
    compared = gps.compare(summary[summary.symbol.astype(int) % 4 != summary.seed])
    assert compared.plain_p < 0.01 and not compared.differ


@pytest.mark.parametrize("tests", [1, 3, 36])
def test_the_fewest_pairs_just_pass(tests):
    fewest = ranks.fewest_pairs(tests)
    best = [tests * ranks.wilcoxon(pd.Series(np.arange(1.0, n + 1))) for n in (fewest - 1, fewest)]
    assert best[0] > 0.05 >= best[1]


def test_few_values_give_their_range_with_its_true_confidence():
    assert ranks.median_interval(5) == (0, pytest.approx(1 - 2 / 32))
    assert "94% interval" in str(gps.compare(summary_of(noise(5, 1, 2))))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table, {"measure": "luck"}, "measure is one of"),
        (lambda table: table, {"unit": "fold"}, "unit is symbol or seed"),
        (lambda table: table.drop(columns="seed"), {}, "no column seed"),
        (lambda table: table[:0], {}, "needs a number"),
        (lambda table: table.assign(sharpe_lead="high"), {}, "needs a number"),
        (lambda table: pd.concat([table, table]), {}, "same symbol, seed and grid point"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(gps.InputError, match=message):
        gps.compare(change(summary_of(noise(2, 2, 2))), **options)
