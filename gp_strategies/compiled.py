"""The decorator for numba kernels."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, and keep the machine code on disk where there is a writable folder.

    numba notices only edits to a cached kernel's own file, so kernels that call each other share a file.
    """

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(function, error_model="numpy", **options)
        with suppress(RuntimeError):  # no folder is writable
            compiled._cache = _ForgivingCache(function)
        return compiled

    return compile_lazily


class _ForgivingCache(FunctionCache):
    """numba's own cache raises on a bad file, and has no public hook. pyproject.toml bounds its version."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(IndexDataCacheFile):
    """Damaged machine code would crash the process, hence the checksum. A damaged pickle raises anything."""

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (zlib.crc32(code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            checksum, code = super().load(key)
            if zlib.crc32(code) == checksum:
                return pickle.loads(code)
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return super()._load_index()
        return {}
