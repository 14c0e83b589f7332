"""A bad file in numba's cache costs a compilation and nothing else."""

import runpy
import shutil

import numba
import pytest

from gp_strategies import compiled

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


def test_compiling_is_announced_once_and_a_cached_kernel_is_not(from_cache, tmp_path, caplog):
    caplog.set_level("INFO", "gp_strategies")
    compiled._tell_of_compiling.cache_clear()
    caplog.clear()
    from_cache()
    assert caplog.messages == []
    for _ in range(2):
        shutil.rmtree(tmp_path / "cache")
        from_cache()
    assert caplog.messages == ["Compiling, which is needed once after installing..."]
