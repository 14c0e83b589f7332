"""A command compiles only what it needs, and a bad file in numba's cache costs only a compilation."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import filelock
import numba
import pytest

from gp_strategies import compiled
from tests.made_up import random_bars

SOURCE = "from gp_strategies.compiled import kernel\n@kernel()\ndef double(x):\n    return 2 * x\n"
DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "text": lambda content: b"not a pickle",
    "zeros inside": lambda content: content[:200] + bytes(100) + content[300:],
}


@pytest.fixture
def from_cache(tmp_path, monkeypatch):
    """Calls a fresh copy of a kernel, and tells whether it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def call():
        double = runpy.run_path(str(tmp_path / "doubling.py"), run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    assert (call(), call()) == (False, True)
    return call


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_a_miss_and_is_replaced(from_cache, tmp_path, files, damage):
    (path,) = tmp_path.rglob(files)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert (from_cache(), from_cache()) == (False, True)


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_file_that_can_be_neither_read_nor_written_is_a_miss(from_cache, tmp_path, files):
    (path,) = tmp_path.rglob(files)
    path.unlink()
    path.mkdir()  # permissions wouldn't stop root
    assert (from_cache(), from_cache()) == (False, False)


def test_compiling_is_announced_once_and_ticked_off_and_a_cached_kernel_is_not(from_cache, tmp_path, caplog):
    caplog.set_level("INFO", "gp_strategies")
    compiled._progress.has_told = False
    caplog.clear()
    from_cache()
    assert caplog.messages == []
    for _ in range(2):
        shutil.rmtree(tmp_path / "cache")
        from_cache()
    notice, *steps = caplog.messages
    assert notice == "Compiling, which is needed once after installing..."
    assert [bool(re.fullmatch(rf"  {__name__}: \d+\.\d s", step)) for step in steps] == [True, True]


def test_a_kernel_that_another_process_is_compiling_is_awaited_and_loaded(from_cache, tmp_path, monkeypatch):
    (index,) = tmp_path.rglob("*.nbi")
    saved, acquire = index.read_bytes(), filelock.FileLock.acquire
    index.unlink()

    def once_the_other_has_finished(lock):
        index.write_bytes(saved)
        return acquire(lock)

    monkeypatch.setattr(filelock.FileLock, "acquire", once_the_other_has_finished)
    assert from_cache()


def test_a_process_that_never_finishes_compiling_holds_up_no_other_for_long(
    from_cache, tmp_path, monkeypatch
):
    monkeypatch.setattr(compiled, "LONGEST_WAIT", 0.01)
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    with filelock.FileLock(index.with_suffix(".lock"), timeout=0):  # The last compilation has let go of it.
        assert (from_cache(), from_cache()) == (False, True)


def compiled_by(folder, *arguments):
    """The kernels that a command compiles after installing, once for each signature, and its messages."""
    random_bars(300).to_csv(folder / "prices.csv")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-m", "gp_strategies", *arguments, folder / "prices.csv"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return [file.name.partition("-")[0] for file in folder.rglob("*.nbc")], done.stderr


def test_inspect_compiles_nothing(tmp_path):
    assert compiled_by(tmp_path, "inspect") == ([], "")


def test_a_plain_backtest_compiles_only_its_own_kernels_and_each_once(tmp_path):
    kernels, messages = compiled_by(tmp_path, "backtest", "LONG if RSI(5) < 30 else CLOSE_LONG")
    modules = {name.partition(".")[0] for name in kernels}
    assert modules == {"deciding", "following", "orders", "account", "costs", "ratios"}
    assert "following.exit_later" not in kernels
    assert len(kernels) == len(set(kernels))
    assert "  trading.account: " in messages


def test_a_kernel_rounds_the_same_whichever_caller_compiles_it(tmp_path):
    (tmp_path / "fusing.py").write_text(
        "from gp_strategies.compiled import kernel\n"
        "@kernel()\ndef inner(x, y):\n    return x * x - y\n"
        "@kernel(fastmath={'contract'})\ndef outer(x, y):\n    return inner(x, y)\n"
    )
    kernels = runpy.run_path(str(tmp_path / "fusing.py"), run_name=__name__)
    kernels["outer"](0.1, 0.1 * 0.1)
    assert kernels["inner"](0.1, 0.1 * 0.1) == 0
