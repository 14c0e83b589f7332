"""The decorator for numba kernels."""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import is_jitted


def kernel(allocates: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, and keep the machine code on disk where there is a writable folder.

    Only a kernel that `allocates` can make arrays. The others count no references, which is far quicker.
    numba notices only edits to a kernel's own file, so the files of those that it can call are added.
    """

    options |= {"error_model": "numpy", "_nrt": allocates}

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(function, **options)
        with suppress(RuntimeError):  # no folder is writable
            compiled._cache = _ForgivingCache(function)
        return compiled

    return compile_lazily


@cache
def _tell_of_compiling() -> None:
    logging.getLogger(__name__).info("Compiling, which is needed once after installing...")


class _ForgivingCache(FunctionCache):
    """numba's own cache raises on a bad file, and has no public hook. pyproject.toml bounds its version."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        caches = [vars(value)["_cache"] for value in function.__globals__.values() if is_jitted(value)]
        self.stamps: set[Any] = {self._impl.locator.get_source_stamp()}
        self.stamps.update(*(cache.stamps for cache in caches if isinstance(cache, _ForgivingCache)))
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, self.stamps)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := super().load_overload(sig, target_context)) is None:
            _tell_of_compiling()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(IndexDataCacheFile):
    """Damaged machine code would crash the process, hence the checksum. A damaged pickle raises anything."""

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (key, zlib.crc32(code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            saved_for, checksum, code = super().load(key)
            # Two processes that compile for other types at once can write the same file.
            if saved_for == key and zlib.crc32(code) == checksum:
                return pickle.loads(code)
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return super()._load_index()
        return {}
