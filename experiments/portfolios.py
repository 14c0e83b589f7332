"""The presets `trend` and `rotation` on made-up panels: false alarms on noise, and planted leads found."""

from functools import partial
from itertools import product

import pandas as pd
from calibration import rate
from common import arguments, save, workers
from default_search import recovered
from panels import FAMILIES, noise_panel, planted_panel

import gp_strategies as gps

# The presets were chosen on planted seeds below 20, and on noise seeds from 1,000.
PLANTED_SEEDS, NOISE_SEEDS = range(100, 120), range(200)
NOISE_SIZE = {"symbols": 12, "bars": 12 * 252}
AS_THEY_ARE = {"data.adjust": False}  # A made-up gap is never a split.
# Fees make a lead on noise negative, so only a run without them shows the luck test's own size.
FEES = {"usual": {}, "none": {"trading.fee": 0}}
TEXTBOOK = {
    "trend": "LONG if ROC(250) > 0 else SHORT",
    "rotation": "LONG if PERCENTILE(ROC(250)) > 70 else FLAT",
}
HIGH_BETA = "LONG if PERCENTILE(VOLATILITY(250)) > 70 else FLAT"
TREES = {"trend": 200, "rotation": 1200}  # about as many as a preset screens and breeds for each member


def always(rule):
    return lambda training, seed: rule


def figures(luck):
    ours = luck.walk.out_of_sample
    return {
        "start": ours.start,
        "end": ours.end,
        "sharpe": ours.sharpe,
        "buy_and_hold_sharpe": luck.walk.buy_and_hold.sharpe,
        "beta": ours.beta,
        "alpha_t": ours.alpha_t or 0,
        "p_value": luck.p_value,
        "verdict": luck.verdict,
    }


def beside_rivals(prices, preset, settings, **rules):
    """The figures of a preset, of a random search that is scored alike, and of some fixed rules."""
    prices = gps.load_prices(prices, settings)
    at_random = {"start": "ramped", "initial_depth": [1, 2], "generations": 0, "population": TREES[preset]}
    study = gps.study(prices, preset, settings=settings)
    tests = {
        "preset": gps.luck_test(study),
        "random search": gps.luck_test(gps.study(prices, preset, settings=settings | {"search": at_random})),
    }
    for name, rule in {"textbook": TEXTBOOK[preset], **rules}.items():
        tests[name] = gps.luck_test(study, always(rule))
    return [{"preset": preset, "search": name} | figures(luck) for name, luck in tests.items()]


def on_planted(job):
    family, seed = job
    panel, planted = planted_panel(family, seed)
    rows = beside_rivals(panel, planted.preset, AS_THEY_ARE, planted=planted.rule)
    return [{"family": family.__name__, "seed": seed} | row for row in rows]


def on_noise(job):
    """A hurdle only judges a search's winner, so the test without one shares the preset's searches."""
    fees, preset, seed = job
    study, found = gps.study(noise_panel(seed, **NOISE_SIZE), preset, settings=AS_THEY_ARE | FEES[fees]), {}

    def search(training, seed):
        found[training.end] = gps.evolve_window(training, seed)
        return found[training.end].strategy

    def winner(training, seed):
        return found[training.end].strategy_of(found[training.end].best)

    fitters = {"preset": search, "no hurdle": winner}
    if preset == "rotation":
        fitters["high beta"] = always(HIGH_BETA)
    return [
        {"fees": fees, "preset": preset, "search": name} | figures(gps.luck_test(study, fitter, seed=seed))
        for name, fitter in fitters.items()
    ]


def table_of(measure, jobs, given):
    return pd.DataFrame(row for rows in gps.parallel_map(measure, jobs, **workers(given)) for row in rows)


def save_noise(given, fees):
    table = table_of(on_noise, product([fees], TEXTBOOK, NOISE_SEEDS), given)
    groups = table.groupby(["fees", "preset", "search"])
    save(given, "portfolios_noise", groups.apply(rate).join(groups[["beta", "alpha_t"]].mean()), part="fees")


def share_of(rows, column):
    share = recovered(rows.assign(sharpe=rows[column], planted=rows[f"{column}_planted"], size=0))
    return {f"{column}_recovered": share.recovered, f"{column}_error": share.standard_error}


def found_of(rows):
    return pd.Series(
        {
            "panels": len(rows),
            "alpha_t": rows.alpha_t.mean(),
            **share_of(rows, "alpha_t"),
            **share_of(rows, "lead"),
            "passed": (rows.p_value <= 0.05).mean(),
            "edges": (rows.verdict == "edge").mean(),
        }
    )


def save_planted(given):
    table = table_of(on_planted, product(FAMILIES, PLANTED_SEEDS), given).drop(columns=["start", "end"])
    save(given, "portfolios_panels", table, shown=False)
    table["lead"] = table.sharpe - table.buy_and_hold_sharpe
    table = table.merge(table.query("search == 'planted'"), on=["family", "seed"], suffixes=["", "_planted"])
    with_all = pd.concat([table, table.assign(family="all")])
    save(given, "portfolios_planted", with_all.groupby(["family", "search"]).apply(found_of))


if __name__ == "__main__":
    parts = {
        "noise": partial(save_noise, fees="usual"),
        "noise-without-fees": partial(save_noise, fees="none"),
        "planted": save_planted,
    }
    given = arguments(__doc__, parts=parts)
    for part in given.only:
        parts[part](given)
