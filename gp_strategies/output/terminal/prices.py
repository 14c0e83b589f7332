"""What `inspect` found in the prices."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from gp_strategies.market.notes import summed_up
from gp_strategies.output.terminal.layout import plain, table


def inspection(symbols: Sequence[dict]) -> RenderableType:
    rows = [
        (
            one["symbol"],
            f"{one['bars']:,}",
            f"{one['bars_per_year']:g}",
            *(cell for bar in (one["first"], one["last"]) for cell in (bar["time"], f"{bar['close']:.6g}")),
        )
        for one in symbols
    ]
    lines = summed_up({one["symbol"]: [*_further_columns(one), *one["notes"]] for one in symbols})
    for one in max(symbols, key=lambda one: one["last"]["time"])["inputs"]:
        seen = f"its bar of {one['latest_known']}" if one["latest_known"] else "none of them"
        span = f"{one['bars']:,} {one['bar_size']} bars, {one['first']} to {one['last']}."
        span += f" The last decision sees {seen}."
        lines += [f"Input {one['name']}: {line}" for line in (span, *_further_columns(one), *one["notes"])]
    notes = map(plain, lines)
    return Group(table(("Symbol", "Bars", "A year", "First bar", "Close", "Last bar", "Close"), rows), *notes)


def _further_columns(inspected: dict) -> list[str]:
    return [f"Further columns: {', '.join(inspected['columns'])}."] if inspected["columns"] else []
