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


def seed_inflation(cube: np.ndarray) -> float:
    """How many times the variance of a mean difference exceeds what independent symbols would give.

    `cube` is by symbol, seed and grid point. A seed draws the same first rules for every symbol, so its luck
    can be common to them all. This is that part, from a two-way analysis of variance.
    """
    symbols, seeds, _ = cube.shape
    if symbols < 2 or seeds < 2:
        return 1.0
    leads = cube - cube.mean(axis=2, keepdims=True)
    by_symbol, by_seed = leads.mean(axis=1), leads.mean(axis=0)
    rest = leads - by_symbol[:, None] - by_seed + by_seed.mean(axis=0)
    noise = (rest**2).sum() / (symbols - 1) / (seeds - 1)
    common = (by_seed.var(axis=0, ddof=1).sum() - noise / symbols) / seeds
    own = by_symbol.var(axis=0, ddof=1).sum() / symbols
    return float(1 + common / own) if min(common, own) > 10**-DECIMALS else 1.0


def deflated(p_value: float, points: int, inflation: float) -> float:
    """The p-value of a test among `points`, once its chi-square is divided by the `inflation`."""
    from scipy.stats import chi2

    return (
        p_value if inflation == 1 else float(chi2.sf(chi2.isf(p_value, points - 1) / inflation, points - 1))
    )


def vargha_delaney(ours: pd.Series, theirs: pd.Series, within: str) -> float:
    """A: the chance that one of `ours` is above one of `theirs`, with a tie as half.

    Both have one index. Values meet only those that share its level `within`, whose groups weigh the same.
    """
    ranks = pd.concat([ours, theirs]).groupby(level=within).rank().iloc[: len(ours)].groupby(level=within)
    return float(((ranks.mean() - (ranks.size() + 1) / 2) / ranks.size()).mean())
