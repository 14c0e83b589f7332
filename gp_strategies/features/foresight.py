"""Columns that plainly hold the future, as the target in a file for machine learning does."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.features.indicators.bars import Bars

MOST_CORRELATION = 0.9
HORIZONS = (*range(1, 11), 12, 15, 20, 21, 25, 30, 40, 50, 63, 80, 100, 126, 160, 200, 252)
LEAST_SPANS = 20  # of a horizon in the file: fewer can agree by chance
SAMPLED_BARS = 400
# Ties cap a rank correlation, at 0.87 for an even yes or no. That is allowed for, but not for rare events.
LOWEST_CAP = 0.8


class Move(NamedTuple):
    """From one price to another, each a column of the bars and a number of bars ahead."""

    words: str
    start: tuple[str, int]
    end: tuple[str, int]
    is_return: bool = True


def future_in(column: np.ndarray, bars: Bars) -> str | None:
    """What later move the column follows, in words, if any."""
    first = int(np.count_nonzero(np.isnan(column)))
    horizons = [ahead for ahead in HORIZONS if LEAST_SPANS * ahead + 5 <= len(column) - first]
    if not horizons:
        return None
    moves, margin = _moves(horizons), max(2, horizons[-1])
    rows = np.unique(np.linspace(first + margin, len(column) - 1 - margin, SAMPLED_BARS).astype(int))
    prices = {"Open": bars.Open, "Close": bars.Close}
    # A later price itself shows in the column's changes.
    own = np.array([column[rows], column[rows] - column[rows - 1]])
    later = _correlations(own, np.array([_sizes(move, prices, rows) for move in moves]))
    for form, at in sorted(np.argwhere(later > MOST_CORRELATION).tolist(), key=lambda at: -later[*at]):
        move = moves[at]
        # Where the moves are regular, a column that follows the last one follows the next one too.
        earlier = _sizes(move, prices, rows - move.end[1])
        if not _correlations(own, earlier[None])[form, 0] > MOST_CORRELATION:
            return (
                f"{'its changes have' if form else 'it has'} a rank correlation of "
                f"{min(later[form, at], 1):.2f} with {move.words}"
            )
    return None


def _moves(horizons: list[int]) -> list[Move]:
    moves = [
        Move("the next opening gap", ("Close", 0), ("Open", 1)),
        Move("the next bar's return from open to close", ("Open", 1), ("Close", 1)),
        Move("the return from the next open to the one after", ("Open", 1), ("Open", 2)),
    ]
    for ahead in horizons:
        for noun, is_return in (("return", True), ("price change", False)):
            span = "bar" if ahead == 1 else f"{ahead} bars"
            moves.append(Move(f"the {noun} over the next {span}", ("Close", 0), ("Close", ahead), is_return))
        if ahead > 1:
            moves.append(Move(f"the return of the bar {ahead} ahead", ("Close", ahead - 1), ("Close", ahead)))
    return moves


def _sizes(move: Move, prices: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    start, end = (prices[name][rows + ahead] for name, ahead in (move.start, move.end))
    with np.errstate(all="ignore"):
        return np.nan_to_num(end / start) if move.is_return else end - start


def _correlations(own: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The size of the rank correlation of each row of `own` with each of `moves`. NaN for a constant row."""
    ranks = pd.DataFrame(np.vstack([own, moves]).T).rank().to_numpy()
    centred = ranks - ranks.mean(axis=0)
    spread = np.linalg.norm(centred, axis=0)
    cap = np.maximum(spread[: len(own)] / np.sqrt((len(ranks) ** 3 - len(ranks)) / 12), LOWEST_CAP)
    with np.errstate(all="ignore"):
        unit = centred / spread
    return np.abs(np.einsum("bi,bj->ij", unit[:, : len(own)], unit[:, len(own) :])) / cap[:, None]
