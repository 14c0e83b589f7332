"""The luck test's passes on pure noise, on planted rules and on artefacts, and the verdicts."""

from itertools import product

import pandas as pd
from artefacts import OTHER_KINDS, TUNING_KINDS, artefact_market
from common import arguments, save, workers
from families import USUAL_FAMILIES
from markets import noise_market, planted_market
from scipy.stats import binomtest

import gp_strategies as gps

# For each kind of market: how one is made from a family and a seed, its families, and the seeds.
MARKETS = {
    "artefact": (artefact_market, TUNING_KINDS + OTHER_KINDS, range(200, 204)),
    "planted": (
        lambda *drawn: planted_market(*drawn).bars,
        USUAL_FAMILIES,
        range(200, 206),
    ),
    "noise": (lambda _, seed: noise_market(seed), [None], range(200)),
}


def judged(job):
    """Each market is tested on its own, so its p-value is not corrected for the others."""
    kind, family, seed = job
    bars = MARKETS[kind][0](family, seed)
    luck = gps.luck_test(gps.study(bars, settings={"validation.shuffles": 39}), seed=seed)
    return kind, family.__name__ if family else "", seed, luck.p_value, luck.verdict


def rate(rows):
    passed = int((rows.p_value <= 0.05).sum())
    low, high = binomtest(passed, len(rows)).proportion_ci()
    return pd.Series(
        {
            "markets": len(rows),
            "passed": passed,
            "share": passed / len(rows),
            "low": low,
            "high": high,
            "fragile": (rows.verdict == "fragile").sum(),
            "edges": (rows.verdict == "edge").sum(),
        }
    )


if __name__ == "__main__":
    given = arguments(__doc__, parts=MARKETS)
    for kind in given.only:
        rows = gps.parallel_map(judged, product([kind], *MARKETS[kind][1:]), **workers(given))
        table = pd.DataFrame(sorted(rows), columns=["kind", "family", "seed", "p_value", "verdict"])
        save(given, "calibration_markets", table, False, part="kind")
        save(given, "calibration", table.groupby("kind").apply(rate), part="kind")
