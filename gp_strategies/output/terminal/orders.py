"""What to do at the next open: one symbol's signal, and a portfolio's book."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from gp_strategies.output import advice
from gp_strategies.output.terminal.layout import plain, table
from gp_strategies.trading.signals import Signal


def signal(result: Signal) -> RenderableType:
    return Group(*_order(result), plain(f"Why: {result.why}"), _verdict(result))


def book(signals: Sequence[Signal]) -> RenderableType:
    return Group(*_book(signals), _verdict(signals[0]))


def in_brief(signals: Sequence[Signal], most: int) -> list[RenderableType]:
    """One symbol's order, or a portfolio's `most` largest positions."""
    return _book(signals, most) if len(signals) > 1 else _order(signals[0])


def _order(result: Signal) -> list[RenderableType]:
    return [plain(advice.order(result), "bold"), *_warnings([result]), *map(plain, advice.details(result))]


def _book(signals: Sequence[Signal], most: int | None = None) -> list[RenderableType]:
    headings, rows = advice.book(signals)
    lines = advice.book_details(signals)
    if most and len(rows) > most:
        lines.insert(0, f"These are the largest {most} of {len(rows):,}. The signal command lists them all.")
    return [
        plain(advice.book_headline(signals), "bold"),
        *_warnings(signals),
        *([table(headings, rows[:most])] if rows else []),
        *map(plain, lines),
    ]


def _warnings(signals: Sequence[Signal]) -> list[RenderableType]:
    return [plain(f"Warning: {warning}", "bold yellow") for warning in advice.warnings(signals)]


def _verdict(result: Signal) -> RenderableType:
    return plain(result.verdict_text or "This rule has not been tested against luck.")
