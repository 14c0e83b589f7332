"""Wording that the notes on prices share."""

from collections.abc import Sequence

import numpy as np

MAX_NAMED = 5


def count(notes: list[str], sentence: str, number: int | np.integer, noun: str = "bar") -> None:
    """Add `sentence`, with "3 bars" in place of its {}, unless there are none."""
    if number:
        notes.append(sentence.format(f"{number:,} {noun}s" if number > 1 else f"1 {noun}"))


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(names[:MAX_NAMED])
    return shown if len(names) <= MAX_NAMED else f"{shown} and {len(names) - MAX_NAMED:,} more"


def written(time: np.datetime64) -> str:
    return str(time.astype("datetime64[s]")).removesuffix("T00:00:00")
