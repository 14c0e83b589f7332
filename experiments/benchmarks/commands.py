"""Whole commands by the wall clock, and the API calls behind them."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from families import mean_reversion
from markets import planted_market

import gp_strategies as gps
from benchmarks import alone, faster, minute_bars, once, seconds, within

RULE = "LONG if RSI(5) is VeryLow else CLOSE_LONG if ATR(14) is VeryHigh else HOLD"
FRESH_FOLDERS = (f"run{number}" for number in itertools.count())


def python(*words, env=None):
    return lambda: subprocess.run(
        [sys.executable, *map(str, words)], check=True, capture_output=True, env=env
    )


def command(*words, env=None):
    return python("-m", "gp_strategies", *words, env=env)


def wall(work, repeats=0):
    return seconds(work, repeats, time.perf_counter) if repeats else once(work, time.perf_counter)


def starting(daily):
    bare = wall(python("-c", "import typer"), 9)
    yield within("--help", "command", "import typer", wall(command("--help"), 9), bare, 3)
    bare = wall(python("-c", "import pandas, numba"), 9)
    for name in ("signal", "backtest"):
        yield within(
            name, "command, warm", "import pandas, numba", wall(command(name, RULE, daily), 9), bare, 2
        )
    yield alone("inspect", "command", wall(command("inspect", daily), 3))
    for target in ("python", "pine", "svg"):
        yield alone(f"export to {target}", "command", wall(command("export", RULE, "--to", target), 3))


def checking(folder):
    """Only an edge keeps the luck test from stopping early."""
    planted_market(mean_reversion, 0, 20 * 261).bars.to_csv(edge := folder / "DIPS.csv")
    periods, levels, averages = [*range(2, 12)], [*range(15, 65, 5)], [*range(20, 220, 20)]
    for case, rule, target in (
        ("one rule", "LONG if RSI(3) < 40 and Close > SMA(200) else HOLD; bars: 1", 5),
        (
            "1,000 variants",
            f"LONG if RSI({periods}) < {levels} and Close > SMA({averages}) else HOLD; bars: 1",
            30,
        ),
    ):
        assert len(gps.check(rule, edge).shuffled_sharpes) == 999
        spent = wall(command("check", rule, edge))
        yield within("check", f"command, {case}, 999 shuffles, 20 years", f"{target} s", spent, target, 1)


def evolving(daily, folder):
    def evolve(*words, env=None):
        return wall(command(*words, "--out", folder / next(FRESH_FOLDERS), env=env))

    for name, words in (
        ("backtest", ("backtest", RULE, daily)),
        ("demo", ("demo", "--out", folder / "first")),
    ):
        empty = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), str(folder / f"cache-{name}"))
        yield alone(
            name, "command, first after installing: compiles", wall(command(*words, env=os.environ | empty))
        )
    evolve("demo")
    yield alone("demo", "command", evolve("demo"))
    for preset in ("level-tree", "buy-sell"):
        yield alone(f"evolve --preset {preset}", "command", evolve("evolve", daily, "--preset", preset))

    # Only an edge keeps the luck test from stopping early.
    planted_market(mean_reversion, 0, 21 * 261).bars.to_csv(edge := folder / "EDGE.csv")
    cores = {
        jobs: wall(command("evolve", edge, "--jobs", jobs, "--out", folder / f"edge{jobs}"))
        for jobs in (1, 2)
    }
    assert len(gps.Run(folder / "edge2")[0].shuffled_sharpes) == 199
    yield within("evolve", "command, all 199 shuffles, 20 years, two cores", "15 s", cores[2], 15, 1)
    yield faster("evolve", "the same", "one worker", cores[2], cores[1], 1.7)
    yield alone(
        "evolve",
        "command, the same again: nothing is missing",
        wall(command("evolve", edge, "--out", folder / "edge2")),
    )
    yield alone("report", "command", wall(command("report", folder / "edge2")))

    (experiment := folder / "many.toml").write_text(
        f'prices = ["EDGE.csv"]\nseeds = {list(range(160))}\nvalidation.shuffles = 0'
    )
    one = evolve("run", experiment, "--jobs", 1)
    for backend in ("local", "scoop"):
        two = wall(command("run", experiment, "--jobs", 2, "--backend", backend, "--out", folder / backend))
        yield faster("run", f"command, 160 tasks, two {backend} workers", "one worker", two, one, 1.7)
    yield alone(
        "run",
        "command, the same again: nothing is missing",
        wall(command("run", experiment, "--out", folder / "local")),
    )


def calling(daily, folder):
    minute_bars(10**6).round(4).to_csv(large := folder / "LARGE.csv")
    plain = seconds(lambda: pd.read_csv(large, parse_dates=["Date"]), 3)
    yield within(
        "load_prices",
        "1,000,000 bars",
        "pandas.read_csv",
        seconds(lambda: gps.load_prices(large), 3),
        plain,
        2,
    )
    for file in (daily, large):
        (prices,) = gps.load_prices(file)
        yield alone("signal", f"API, {len(prices):,} bars", seconds(lambda: gps.signal(RULE, prices), 3))  # noqa: B023


def rows(daily, intraday):
    with TemporaryDirectory() as folder:
        yield from starting(daily)
        yield from calling(daily, Path(folder))
        yield from checking(Path(folder))
        yield from evolving(daily, Path(folder))
