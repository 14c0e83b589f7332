"""What the experiment scripts share: their arguments, their run folders and their tables."""

import argparse
import sys
from pathlib import Path

import pandas as pd

import gp_strategies as gps

ROOT = Path(__file__).resolve().parents[1]
SEEDS = range(20)


def arguments(about, prices=None, parts=()):
    """`prices` describes the folder of prices that the script needs, and `parts` can run alone."""
    parser = argparse.ArgumentParser(description=about)
    if prices:
        parser.add_argument("prices", type=Path, help=prices)
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--backend", default="local", choices=["local", "scoop"])
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--hostfile", type=Path)
    parser.add_argument("--results", type=Path, default=ROOT / "results", help="where the tables go")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the run folders go")
    return parser.parse_args()


def workers(given):
    return {"backend": given.backend, "jobs": given.jobs, "hostfile": given.hostfile}


def price_files(folder, symbols):
    files = [folder / f"{symbol}.csv" for symbol in symbols]
    if missing := [file.stem for file in files if not file.exists()]:
        print(
            f"Prices are missing. Run: gp-strategies fetch {' '.join(missing)} --out {folder}",
            file=sys.stderr,
        )
        sys.exit(2)
    return files


def run(given, name, experiment):
    """Stopped runs resume. A symbol that fails stops the script, so that none is dropped quietly."""
    try:
        done = gps.run(experiment, out=given.runs / name, progress=True, **workers(given))
    except (gps.InputError, gps.RunError) as error:
        sys.exit(f"Error: {error}")
    if done.errors:
        sys.exit("Error: " + "\n".join(done.errors))
    return done


def save(given, name, table, shown=True, part=None):
    """`part` names a column. The file keeps its rows for the values of it that `table` lacks."""
    given.results.mkdir(parents=True, exist_ok=True)
    table = table.round(3).reset_index(drop=not any(table.index.names))
    if (path := given.results / f"{name}.csv").exists() and part:
        old = pd.read_csv(path).reindex(columns=table.columns)
        if len(others := old[~old[part].isin(table[part])]):
            table = pd.concat([others, table]).sort_values(part, kind="stable")
    table.to_csv(path, index=False, lineterminator="\n")
    if shown:
        print(f"\n{name}.csv\n{table.to_string(index=False)}")
