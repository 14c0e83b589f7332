"""Signals in plain words, for the terminal and the report alike."""

import re
from collections import Counter
from collections.abc import Sequence

from gp_strategies.market.notes import summed_up
from gp_strategies.output.listings import Listing, amount, price
from gp_strategies.records import spoken
from gp_strategies.trading.signals import Signal

EITHER_WAY = {
    "LONG": "If you are long already, stay long. If you are not, buy.",
    "SHORT": "If you are short already, stay short. If you are not, go short.",
    "FLAT": "If you have a position, close it. If you have none, stay out.",
}
RESIZINGS = {
    ("LONG", True): "BUY more",
    ("LONG", False): "SELL some",
    ("SHORT", True): "COVER some",
    ("SHORT", False): "SHORT more",
}


def order(signal: Signal) -> str:
    if signal.abstains:
        return f"{signal.symbol}: no order for the open after {spoken(signal.time)}."
    action = f"no order (stay {signal.position.lower()})" if signal.action == "HOLD" else signal.action
    return f"{signal.symbol}: {action} at the open after {spoken(signal.time)}."


def details(signal: Signal) -> list[str]:
    """What the order means whatever the reader holds, and its weight, stop and target."""
    if signal.abstains:
        return []
    lines = [EITHER_WAY[signal.position]]
    if signal.weight:
        lines.append(f"Weight: {100 * abs(signal.weight):.3g}% of the equity, {signal.position.lower()}.")
    for name, level, distance, is_below in (
        ("Stop", signal.stop, signal.stop_distance, signal.position == "LONG"),
        ("Target", signal.target, signal.target_distance, signal.position != "LONG"),
    ):
        if isinstance(level, str):
            side = "below" if is_below else "above"
            lines.append(
                f"{name}: {level} {side} the entry's open, which is about {price(distance or 0)} in price."
            )
        elif level is not None:
            lines.append(f"{name}: at {price(level)}, which is {price(distance or 0)} from the last close.")
    return lines


def warnings(signals: Sequence[Signal]) -> list[str]:
    """Each once, however many symbols share it."""
    counts = Counter(warning for one in signals for warning in one.warnings)
    shared = [warning for warning, count in counts.items() if count == len(signals)]
    own = summed_up({one.symbol: [text for text in one.warnings if text not in shared] for one in signals})
    return [*shared, *(re.sub(r"^(.+?): (?=\1\b)", "", line) for line in own)]


def book_headline(signals: Sequence[Signal]) -> str:
    time = spoken(max(one.time for one in signals))
    if all(one.abstains for one in signals):
        return f"No orders for the open after {time}."
    sides = Counter(one.position for one in signals)
    held = ", ".join(f"{sides[side]:,} {side.lower()}" for side in ("LONG", "SHORT", "FLAT") if sides[side])
    orders = sum(bool(_instruction(one)) for one in signals)
    return f"The book for the open after {time}: {held}; {orders or 'no'} order{'' if orders == 1 else 's'}."


def is_shown(signal: Signal) -> bool:
    """Whether a book has anything to say of the symbol."""
    return signal.position != "FLAT" or signal.action != "HOLD" or bool(signal.skipped)


def book(signals: Sequence[Signal]) -> Listing:
    """The symbols to hold or to trade, the largest first. Columns with nothing in them are left out."""
    listed = [one for one in signals if is_shown(one)]
    listed.sort(key=lambda one: -abs(one.weight or 0))
    columns = {
        "Symbol": [one.symbol for one in listed],
        "Position": [one.position.lower() for one in listed],
        "Weight": [f"{one.weight:.1%}" if one.weight else "" for one in listed],
        "Shares now": ["" if one.shares_held is None else _shares(one.shares_held) for one in listed],
        "Order": [", ".join(filter(None, [_instruction(one), one.skipped])) for one in listed],
        "Shares to trade": [
            _shares(abs(one.shares_to_trade)) if one.shares_to_trade else "" for one in listed
        ],
        "Stop": [_level(one.stop) for one in listed],
        "Target": [_level(one.target) for one in listed],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    return Listing(list(shown), list(zip(*shown.values())))


def book_details(signals: Sequence[Signal]) -> list[str]:
    lines = []
    if weights := [one.weight for one in signals if one.weight]:
        long, short = (sum(max(side * weight, 0) for weight in weights) for side in (1, -1))
        lines.append(f"In all, {long:.0%} of the equity is long{f' and {short:.0%} short' if short else ''}.")
    if any((one.shares_held or one.shares_to_trade) and not one.abstains for one in signals):
        lines.append(
            "Orders are sized at the last close. Unless you give yours to signal --holdings, the shares are "
            "the rule's own, for an equity of trading.cash."
        )
    if any(one.skipped == "no room" for one in signals):
        lines.append(
            "An entry with no room within sizing.leverage is no order, and waits for the next decision."
        )
    if any(one.skipped == "too small" for one in signals):
        lines.append("A weight that is too small for a share gets no position.")
    if any(isinstance(level, str) for one in signals for level in (one.stop, one.target)):
        lines.append("A new entry's stop and target are distances from its open. The others are prices.")
    if len(reasons := {one.why for one in signals}) == 1:
        lines.append(f"Why: {reasons.pop()}")
    return lines


def _instruction(signal: Signal) -> str:
    if signal.action != "HOLD":
        return signal.action
    return RESIZINGS[signal.position, signal.shares_to_trade > 0] if signal.shares_to_trade else ""


def _shares(shares: float) -> str:
    return amount(shares).removesuffix(".00")


def _level(level: float | str | None) -> str:
    return price(level) if isinstance(level, float) else level or ""
