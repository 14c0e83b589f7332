"""Ten times the bars, population, generations or symbols. Each case runs in a process of its own."""

import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from markets import noise_market

import gp_strategies as gps
from benchmarks import minute_bars, once, within

NO_LUCK = {"validation.shuffles": 0}
CASES = {
    "bars": (100_000, lambda size: gps.Experiment(minute_bars(size), settings=NO_LUCK)),
    "population": (
        1_000,
        lambda size: gps.Experiment(noise_market(0), settings=NO_LUCK | {"search.population": size}),
    ),
    "generations": (
        12,
        lambda size: gps.Experiment(noise_market(0), settings=NO_LUCK | {"search.generations": size}),
    ),
    "symbols": (3, lambda size: gps.Experiment(_symbols(size), settings=NO_LUCK)),
    "symbols together": (3, lambda size: gps.Experiment(_symbols(size), settings=NO_LUCK, together=True)),
    "symbols in rotation": (50, lambda size: gps.Experiment(_symbols(size, 20 * 252), "rotation")),
    "seeds": (30, lambda size: gps.Experiment(noise_market(0, 1000), "buy-sell", seeds=range(size))),
}


def _symbols(count, bars=16 * 252):
    return {f"S{seed}": noise_market(seed, bars) for seed in range(count)}


def measure(case, size):
    """CPU seconds and the process's peak megabytes, with the run folder and the report included."""
    experiment = CASES[case][1](size)
    with TemporaryDirectory() as folder:
        gps.evolve(
            _symbols(2), settings=NO_LUCK | {"search.generations": 0}, together=True, out=f"{folder}/warm"
        )
        spent = once(lambda: gps.run(experiment, jobs=1, out=f"{folder}/run"))
    # Linux only. getrusage would start from the parent's peak.
    return spent, int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


def rows(daily, intraday):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for case, (size, _) in CASES.items():
            (usual, usual_peak), (large, peak) = pool.map(measure, [case] * 2, [size, 10 * size])
            row = within("a whole run", f"{10 * size:,} {case}", f"{size:,}", large, usual, 12)
            yield row | {"ours_peak_mb": peak, "theirs_peak_mb": usual_peak}
