"""The decorator for numba kernels."""

import logging
import pickle
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event, types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import is_jitted

LONGEST_WAIT = 30  # seconds, for another process that compiles the same kernel
_KERNELS: set[Any] = set()
_log = logging.getLogger(__name__)


def kernel(allocates: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, and keep the machine code on disk where there is a writable folder.

    Only a kernel that `allocates` can make arrays. The others count no references, which is far quicker.
    numba notices only edits to a kernel's own file, so the files of those that it can call are added.
    """

    options |= {"error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}
    # Unset, it would be that of whichever caller compiles first, and results would differ in their last bit.
    options.setdefault("fastmath", False)

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(function, **options)
        compiled.get_call_template = partial(_for_any_integer, compiled.get_call_template)
        with suppress(RuntimeError):  # no folder is writable
            compiled._cache = _ForgivingCache(function)
            compiled.compile = partial(compiled._cache.in_turn, compiled.compile)
        _KERNELS.add(compiled)
        return compiled

    return compile_lazily


def _for_any_integer(typed_call: Callable[..., Any], args: Sequence[Any], keywords: Any) -> Any:
    """numba would compile a kernel again for each constant that another passes to it."""
    plain = [types.unliteral(arg) if isinstance(arg, types.IntegerLiteral) else arg for arg in args]
    return typed_call(tuple(plain), keywords)


class _Progress(event.Listener):
    """Says why a first command is slow, and ticks off each kernel, with those that it calls."""

    def __init__(self) -> None:
        self.has_told, self._starts = False, list[float]()

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in _KERNELS:
            if not self.has_told:
                _log.info("Compiling, which is needed once after installing...")
            self.has_told = True
            self._starts.append(time.perf_counter())

    def on_end(self, compiling: Any) -> None:
        if (dispatcher := compiling.data["dispatcher"]) in _KERNELS:
            seconds = time.perf_counter() - self._starts.pop()
            if not self._starts:
                _log.info("  %s: %.1f s", dispatcher.__module__.removeprefix(f"{__package__}."), seconds)


event.register("numba:compile", _progress := _Progress())


class _ForgivingCache(FunctionCache):
    """numba's own cache raises on a bad file, and has no public hook. pyproject.toml bounds its version."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        caches = [vars(value)["_cache"] for value in function.__globals__.values() if is_jitted(value)]
        self.stamps: set[Any] = {self._impl.locator.get_source_stamp()}
        self.stamps.update(*(cache.stamps for cache in caches if isinstance(cache, _ForgivingCache)))
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, self.stamps)
        self._turn = ExitStack()

    def in_turn(self, load_or_compile: Callable[[Any], Any], sig: Any) -> Any:
        with global_compiler_lock, self._turn:
            return load_or_compile(sig)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Of processes that lack a kernel at once, one compiles it. The others wait, and load its work."""
        if (found := super().load_overload(sig, target_context)) is not None:
            return found
        from filelock import FileLock

        with suppress(OSError, NotImplementedError):  # It took too long, or this file system has no locks.
            lock = FileLock(Path(self.cache_path, f"{self._impl.filename_base}.lock"), LONGEST_WAIT)
            self._turn.enter_context(lock)
        return super().load_overload(sig, target_context)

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
