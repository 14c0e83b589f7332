"""Statistics on ranks, for results whose distribution is unknown.

SciPy's are imported where they are used, since that takes a second which most commands can save.
"""

import math

import numpy as np
import pandas as pd

from gp_strategies.runs.summary import DECIMALS
from gp_strategies.validation.verdict import SIGNIFICANCE

MOST_EXACT = 50


def median_interval(count: int) -> tuple[int, float]:
    """How many of `count` sorted values lie beyond each end of the median's interval, and its confidence.

    That is at least 95% from six values on. Fewer give their whole range.
    """
    from scipy.stats import binom

    beyond = max(int(binom.ppf(SIGNIFICANCE / 2, count, 0.5)) - 1, 0)
    return beyond, float(1 - 2 * binom.cdf(beyond, count, 0.5))


def wilcoxon(differences: pd.Series) -> float:
    """The two-sided p-value of the signed-rank test, which leaves out differences of zero."""
    from scipy import stats

    rounded = differences.to_numpy().round(DECIMALS)
    untied = rounded[rounded != 0]
    if not len(untied):
        return 1.0
    # Left to choose, SciPy takes seconds to permute a dozen differences if two are of one size.
    return float(stats.wilcoxon(untied, method="exact" if len(untied) <= MOST_EXACT else "auto").pvalue)


def fewest_pairs(tests: int) -> int:
    """The pairs that Wilcoxon's test needs before it can pass, after correction for this many `tests`."""
    return math.ceil(math.log2(2 * tests / SIGNIFICANCE))


def friedman(blocks: pd.DataFrame) -> float:
    """The p-value for any difference among three columns or more."""
    from scipy.stats import friedmanchisquare

    values = blocks.to_numpy()
    return float(friedmanchisquare(*values.T).pvalue) if np.ptp(values, axis=1).any() else 1.0


def allowing_for_seeds(p_value: float, cube: np.ndarray) -> float:
    """A test's p-value over symbols, allowing for the luck that a seed brings to them all.

    `cube` is by symbol, seed and grid point, with two seeds or more. A seed draws the same first rules for
    every symbol, and a two-way analysis of variance tells how much error that adds. Few seeds measure it
    poorly, so the grid points must also differ in the seeds' means, by an F-test.
    """
    from scipy.stats import chi2, f

    symbols, seeds, points = cube.shape
    leads = cube - cube.mean(axis=2, keepdims=True)
    by_symbol, by_seed, means = leads.mean(axis=1), leads.mean(axis=0), leads.mean(axis=(0, 1))
    effect, seed_error = means @ means, by_seed.var(axis=0, ddof=1).sum() / seeds
    p_values = [p_value]
    if seed_error:
        p_values.append(f.sf(effect / seed_error, points - 1, (points - 1) * (seeds - 1)))
    if symbols > 1:
        rest = leads - by_symbol[:, None] - by_seed + means
        common = seed_error - (rest**2).sum() / (symbols * (symbols - 1) * seeds * (seeds - 1))
        own = by_symbol.var(axis=0, ddof=1).sum() / symbols
        if min(common, own) > 10**-DECIMALS:
            # Ranks have a ceiling, so alone they could never show a large difference beside much luck.
            chi_square = max(chi2.isf(p_value, points - 1), (points - 1) * effect / own)
            p_values.append(chi2.sf(chi_square * own / (own + common), points - 1))
    return float(max(p_values))


def vargha_delaney(ours: pd.Series, theirs: pd.Series, within: str) -> float:
    """A: the chance that one of `ours` is above one of `theirs`, with a tie as half.

    Both have one index. Values meet only those that share its level `within`, whose groups weigh the same.
    """
    ranks = pd.concat([ours, theirs]).groupby(level=within).rank().iloc[: len(ours)].groupby(level=within)
    return float(((ranks.mean() - (ranks.size() + 1) / 2) / ranks.size()).mean())
