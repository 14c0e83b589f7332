"""Rows of bits, 64 bars to a word."""

import numpy as np


def words_for(bars: int) -> int:
    return -(-bars // 64)


def pack(flags: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    bars = flags.shape[-1]
    packed = np.zeros((*flags.shape[:-1], words_for(bars) * 8), np.uint8)
    packed[..., : -(-bars // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view("<u8")


def unpack(words: np.ndarray, bars: int) -> np.ndarray:
    return np.unpackbits(
        np.ascontiguousarray(words).view(np.uint8), axis=-1, count=bars, bitorder="little"
    ).view(bool)
