"""How often `signal` flags a rule whose market has not changed, and one whose planted edge has died."""

from itertools import product

import numpy as np
import pandas as pd
from common import arguments, save, workers
from families import USUAL_FAMILIES
from markets import BARS, noise_market, planted_market
from scipy.stats import binomtest

import gp_strategies as gps

YEAR, FIRST_LOOK = 252, 60
LOOKS = {"3 months": 63, "1 year": YEAR, "2 years": 2 * YEAR, "3 years": 3 * YEAR}
LATER = max(LOOKS.values())
JOBS = [*product(USUAL_FAMILIES, range(300, 330)), *product([None], range(300, 500))]


def died(bars, seed):
    """The same market up to the end of training, and noise from there."""
    past = bars.iloc[:BARS]
    noise = noise_market(seed, LATER, daily_volatility=past.Close.pct_change().std())
    noise.iloc[:, :4] *= past.Close.iloc[-1] / 100
    return pd.concat([past, noise.set_axis(bars.index[BARS:])])


def daily_flags(result, bars):
    """By bars since training. A signal a day is slow, so the test is redone here, and checked on LOOKS."""
    strategy = result.strategy
    returns = gps.backtest(strategy, bars, start=result.latest.train.end).returns.reset_index(drop=True)
    counts = returns.index + 1
    sharpes = (returns.expanding().mean() / returns.expanding().std()).fillna(0) * np.sqrt(YEAR)
    drifts = {count: gps.signal(strategy, bars.iloc[: BARS + count]).drift for count in LOOKS.values()}
    # The squared margin is a straight line in 1 / bars.
    margins = [(drift.record_sharpe - drift.lowest_plausible) ** 2 for drift in drifts.values()]
    line = np.polyfit([1 / count for count in drifts], margins, 1)
    lowest = drifts[LATER].record_sharpe - np.sqrt(np.polyval(line, 1 / counts))
    flags = (sharpes < lowest).set_axis(counts).loc[FIRST_LOOK:]
    assert all(flags[count] == drift.flagged for count, drift in drifts.items())
    return flags


def watched(job):
    family, seed = job
    bars = planted_market(family, seed, BARS + LATER).bars if family else noise_market(seed, BARS + LATER)
    settings = {"validation.shuffles": 0, "data.adjust": False}  # No gap in these markets is a split.
    if not family:
        settings["search.hurdle"] = -100  # or the search would rightly find no rule
    result = gps.evolve(bars.iloc[:BARS], settings=settings, seed=seed, jobs=1)
    if result.latest.holds or result.no_rule_tested:
        return []
    after = (
        {"edge lives": bars, "edge dies": died(bars, 1000 + JOBS.index(job))} if family else {"noise": bars}
    )
    return [
        (market, result.out_of_sample.sharpe, count, flags[count], flags.loc[:count].any())
        for market, whole in after.items()
        for flags in [daily_flags(result, whole)]
        for count in LOOKS.values()
    ]


def rates(rows):
    found = {"rules": len(rows), "median_record_sharpe": rows.record_sharpe.median()}
    for name in ("that_day", "any_day"):
        low, high = binomtest(int(rows[name].sum()), len(rows)).proportion_ci()
        found |= {name: rows[name].mean(), f"{name}_low": low, f"{name}_high": high}
    return pd.Series(found)


if __name__ == "__main__":
    given = arguments(__doc__)
    found = [row for rows in gps.parallel_map(watched, JOBS, **workers(given)) for row in rows]
    table = pd.DataFrame(found, columns=["market", "record_sharpe", "bars", "that_day", "any_day"])
    # Users keep the rules with the best records, and on noise those records are luck.
    noise = table[table.market == "noise"]
    kept = noise[noise.record_sharpe > noise.record_sharpe.quantile(0.75)].assign(
        market="noise, best quarter"
    )
    save(given, "drift_calibration", pd.concat([table, kept]).groupby(["market", "bars"]).apply(rates))
