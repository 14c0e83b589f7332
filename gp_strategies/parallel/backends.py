"""Choosing a back end from the user's options."""

import os
import sys
from functools import partial
from pathlib import Path

from gp_strategies.errors import InputError, unknown
from gp_strategies.parallel.executor import Executor, Workers
from gp_strategies.parallel.hostfile import MAX_WORKERS, THIS_MACHINE, Host, read_hostfile

BACKENDS = ("local", "scoop")
# About twice what starting workers costs, so waiting for evidence never loses much.
SECONDS_WORTH_A_POOL = 2.0


def open_executor(
    backend: str = "local", jobs: int | None = None, hostfile: str | Path | None = None
) -> Executor:
    """An executor for a `with` block. `jobs` limits the workers on each machine (default: its cores)."""
    if backend not in BACKENDS:
        raise unknown("back end", str(backend), BACKENDS)
    if jobs is not None and (type(jobs) is not int or not 1 <= jobs <= MAX_WORKERS):
        raise InputError(f"jobs must be a whole number from 1 to {MAX_WORKERS}, not {jobs!r}.")
    if hostfile is not None and backend != "scoop":
        raise InputError("A hostfile needs the scoop back end: add --backend scoop.")
    hosts = [Host(THIS_MACHINE, jobs)] if hostfile is None else read_hostfile(Path(hostfile), jobs)

    if getattr(sys.modules.get("scoop"), "IS_RUNNING", False):
        from gp_strategies.parallel.scoop_stock import StockScoopPool, is_origin

        return Executor(StockScoopPool if is_origin() else None)
    if backend == "scoop":
        if os.name != "posix":
            raise InputError("The scoop back end needs Linux or macOS. The local one works here.")
        from gp_strategies.parallel.scoop_pool import ScoopPool

        return Executor(partial(ScoopPool, hosts))
    return Executor(None if jobs == 1 else partial(_start_local_pool, jobs), SECONDS_WORTH_A_POOL)


def _start_local_pool(jobs: int | None) -> Workers:
    from gp_strategies.parallel.local import LocalPool

    return LocalPool(jobs)
