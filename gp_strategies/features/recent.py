"""A cache that, unlike `lru_cache` around a method, doesn't keep its owner's arrays alive in a cycle."""

from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")


class Recent(Generic[Key, Result]):
    def __init__(self, size: int) -> None:
        self._size, self._results = size, dict[Key, Result]()

    def get(self, key: Key, compute: Callable[[Key], Result]) -> Result:
        result = self._results.pop(key) if key in self._results else compute(key)
        self._results[key] = result
        if len(self._results) > self._size:
            del self._results[next(iter(self._results))]
        return result

    def clear(self) -> None:
        self._results.clear()
