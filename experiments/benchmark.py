"""Time every interface beside its fastest peers, one core against one. Needs the `benchmark` extra."""

import argparse
import os
import platform
import time
from importlib.metadata import version
from pathlib import Path

# Read when the peers are imported. The second keeps raptorbt from opening a connection.
os.environ |= dict.fromkeys(
    ["RAYON_NUM_THREADS", "RAPTORBT_NO_VERSION_CHECK", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"
)

import pandas as pd
from benchmarks import accounts, commands, scaling, scoring, searching
from common import ROOT, save

PARTS = {
    "scoring": scoring,
    "accounts": accounts,
    "searching": searching,
    "commands": commands,
    "scaling": scaling,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("daily", type=Path, help="20 years or more of one stock's daily prices")
    parser.add_argument("intraday", type=Path, help="50,000 bars or more")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--results", type=Path, default=ROOT / "results")
    given = parser.parse_args()
    libraries = ("deap", "numba", "pandas", "backtesting", "bt", "gplearn", "raptorbt", "vectorbt")
    print("Python", platform.python_version(), *(f"{name} {version(name)}" for name in libraries))
    for name in given.only:
        started = time.perf_counter()
        save(given, f"benchmark_{name}", pd.DataFrame(PARTS[name].rows(given.daily, given.intraday)))
        print(f"That took {time.perf_counter() - started:.0f} s.")
