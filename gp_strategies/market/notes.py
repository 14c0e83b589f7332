"""Wording that the notes on prices share."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

MAX_NAMED = 5
MAX_REPEATS = 3


def count(notes: list[str], sentence: str, number: int | np.integer, noun: str = "bar") -> None:
    """Add `sentence`, with "3 bars" in place of its {}, unless there are none."""
    if number:
        notes.append(sentence.format(f"{number:,} {noun}s" if number > 1 else f"1 {noun}"))


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(names[:MAX_NAMED])
    return shown if len(names) <= MAX_NAMED else f"{shown} and {len(names) - MAX_NAMED:,} more"


def summed_up(by_symbol: Mapping[str, Sequence[str]]) -> list[str]:
    """Each note after its symbol. Many that differ only in their numbers and dates become one."""
    kinds = defaultdict(list)
    for symbol, notes in by_symbol.items():
        for note in notes:
            words = re.findall(r"\b([a-z]+?)s?\b", note.partition(": ")[0].replace(f" {symbol}", " "))
            kinds[note[0], *words].append((symbol, note))
    lines = []
    for alike in kinds.values():
        symbols, (first, example) = list(dict(alike)), alike[0]
        if len(symbols) <= MAX_REPEATS:
            lines += [f"{symbol}: {note}" for symbol, note in alike]
        else:
            who = f"All {len(symbols):,} symbols" if len(symbols) == len(by_symbol) else some_of(symbols)
            is_same = all(note == example for _, note in alike)
            lines.append(
                f"{who}: {example}" if is_same else f"{who} have a note like that of {first}: {example}"
            )
    return lines


def written(time: np.datetime64) -> str:
    return str(time.astype("datetime64[s]")).removesuffix("T00:00:00")
