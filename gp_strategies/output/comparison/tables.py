"""A comparison's tables as the cells that every format shows."""

import math
from typing import NamedTuple

from gp_strategies.runs.comparing import MEASURES, MOST_POINTS_ALL_PAIRED, GridComparison


class Shown(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    caption: str
    names: int  # how many columns at the left hold text


def shown(compared: GridComparison) -> dict[str, Shown]:
    """The tables that have something to show."""
    tables = {"points": _points(compared)} if compared.units else {}
    return tables | ({"pairs": _pairs(compared)} if compared.is_testable else {})


def _points(compared: GridComparison) -> Shown:
    interval = f"{compared.confidence:.0%} interval" if compared.confidence else "Interval"
    rows = [
        [
            name,
            _figure(point["median"]),
            f"({point['low']:.2f} to {point['high']:.2f})" if compared.confidence else "n/a",
            *(_figure(point[column]) for column in ("seed_spread", "symbol_spread", "rank")),
        ]
        for name, point in zip(compared.names, compared.points.to_dict("records"))
    ]
    return Shown(
        [_keys(compared), "Median", interval, "Spread over seeds", "Spread over symbols", "Mean rank"],
        rows,
        f"The {MEASURES[compared.measure]}, as a median over {compared.unit}s. Spreads are standard "
        "deviations: of the seeds within a symbol, and of the symbols' means. Rank 1 is the highest.",
        names=1,
    )


def _pairs(compared: GridComparison) -> Shown:
    rows = [
        [
            pair.point,
            pair.against,
            f"{pair.difference:+z.2f}",
            f"{pair.higher}, {pair.tied}, {pair.lower}",
            f"{pair.a:.2f}",
            f"{pair.p_value:.3g}",
            _figure(pair.p_adjusted, ".3g"),
            "yes" if pair.differs else "no",
        ]
        for pair in compared.pairs.itertuples()
    ]
    seeds = ", which also allows for each seed's luck" if compared.unit == "symbol" else ""
    caption = (
        f"The median difference over {compared.unit}s, Wilcoxon's signed-rank test and Holm's "
        f"correction{seeds}. "
        "Vargha and Delaney's A is the chance that a run is above one of the other's on the same symbol."
    )
    if len(compared.names) > MOST_POINTS_ALL_PAIRED:
        caption += f" With over {MOST_POINTS_ALL_PAIRED} grid points, each is only set against the first."
    headings = [
        _keys(compared),
        "Against",
        "Difference",
        "Higher, tied, lower",
        "A",
        "p",
        "Corrected",
        "Differs",
    ]
    return Shown(headings, rows, caption, names=2)


def _keys(compared: GridComparison) -> str:
    return ", ".join(compared.keys) or "Settings"


def _figure(value: float, form: str = "z.2f") -> str:
    return "n/a" if math.isnan(value) else format(value, form)
