"""Many signals as one table. The terminal and the page show the same rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gp_strategies.market.notes import summed_up
from gp_strategies.output import advice, terminal
from gp_strategies.output.listings import amount, percent, price
from gp_strategies.output.terminal import plain
from gp_strategies.records import spoken
from gp_strategies.trading.signals import Signal

HEADINGS = ("Symbol and rule", "Last bar", "Order", "Exits", "Since training", "Why")
ORDER, SINCE = HEADINGS.index("Order"), HEADINGS.index("Since training")


class Row(NamedTuple):
    cells: list[list[str]]  # the lines under each heading
    has_order: bool
    drifts: bool


def view(signals: Sequence[Signal]) -> RenderableType:
    """A table for many rules, and sentences for one rule alone."""
    if signals[0].rule is None:
        if _is_book(signals[0]):
            return Group(terminal.book(signals), *_since_in_words(signals[0]))
        return Group(*(part for one in signals for part in (terminal.signal(one), *_since_in_words(one))))
    table = Table(box=box.HORIZONTALS, show_lines=True, pad_edge=False, collapse_padding=True)
    for heading, width in zip(HEADINGS, (26, 10, 15, 16, 20, None)):
        table.add_column(heading, max_width=width, no_wrap=heading == "Last bar", overflow="fold")
    for row in rows(signals):
        styles = [""] * len(HEADINGS)
        styles[ORDER], styles[SINCE] = "bold" if row.has_order else "", "bold red" if row.drifts else ""
        table.add_row(*(Text("\n", style).join(map(plain, lines)) for lines, style in zip(row.cells, styles)))
    return Group(
        plain(headline(signals), "bold"),
        table,
        *(plain(line, "bold red") for line in flags(signals)),
        *(plain(f"Warning: {line}", "bold yellow") for line in warnings(signals)),
    )


def headline(signals: Sequence[Signal]) -> str:
    counts = (
        (sum(map(_has_order, signals)), "order"),
        (len({one.rule for one in signals}), "rule"),
        (len(flags(signals)), "drift flag"),
    )
    orders, rules, drifts = (f"{count or 'no'} {noun}{'' if count == 1 else 's'}" for count, noun in counts)
    return f"{orders.capitalize()} for the next open from {rules}, and {drifts}."


def rows(signals: Sequence[Signal]) -> Iterator[Row]:
    """Rules with an order come first. A portfolio has a row, and one for each symbol held or ordered."""
    for first, *others in sorted(_accounts(signals), key=lambda own: not any(map(_has_order, own))):
        origin = list(filter(None, [first.rule, first.verdict and f"verdict: {first.verdict}"]))
        drifts = bool(first.drift and first.drift.flagged)
        if not _is_book(first):
            yield _row(first, origin, _since(first), drifts)
            continue
        shown = [one for one in (first, *others) if advice.is_shown(one)]
        latest, rest = max(one.time for one in (first, *others)), 1 + len(others) - len(shown)
        why = [f"Not shown: {rest} flat, with no order."] if rest else []
        if all(one.abstains for one in (first, *others)):
            why = [first.why]
        name = f"Portfolio of {1 + len(others)}"
        yield Row([[name, *origin], spoken(latest).split(), [], [], _since(first), why], False, drifts)
        yield from (_row(one, [f"in {one.rule or 'the portfolio'}"], [], False) for one in shown)


def flags(signals: Sequence[Signal]) -> list[str]:
    return [
        f"{_name(first)} has drifted. {_drift_in_words(first)}"
        for first, *_ in _accounts(signals)
        if first.drift and first.drift.flagged
    ]


def warnings(signals: Sequence[Signal]) -> list[str]:
    """Each once, however many rules meet its symbol."""
    merged: dict[str, Signal] = {}
    for one in signals:
        both = dict.fromkeys([*merged.get(one.symbol, one).warnings, *one.warnings])
        merged[one.symbol] = one.model_copy(update={"warnings": list(both)})
    return advice.warnings(list(merged.values()))


def notes(signals: Sequence[Signal]) -> list[str]:
    """A book's notes name their own symbols."""
    alone: dict[str, list[str]] = {}
    for one in signals:
        if not _is_book(one):
            alone[one.symbol] = list(dict.fromkeys([*alone.get(one.symbol, []), *one.notes]))
    of_books = [note for one in signals if _is_book(one) for note in one.notes]
    return list(dict.fromkeys([*summed_up(alone), *of_books]))


def _accounts(signals: Sequence[Signal]) -> list[list[Signal]]:
    return [list(own) for _, own in groupby(signals, lambda one: (one.rule, _is_book(one) or one.symbol))]


def _is_book(signal: Signal) -> bool:
    return signal.shares_held is not None


def _has_order(signal: Signal) -> bool:
    return signal.action != "HOLD" or bool(signal.shares_to_trade)


def _name(signal: Signal) -> str:
    subject = "the portfolio" if _is_book(signal) else signal.symbol
    return f"{signal.rule or 'The rule'} on {subject}"


def _row(one: Signal, origin: list[str], since: list[str], drifts: bool) -> Row:
    if one.action != "HOLD":
        order = [str(one.action)]
    elif one.shares_to_trade:
        order = [advice.RESIZINGS[one.position, one.shares_to_trade > 0]]
    else:
        order = ["no order"] if one.abstains else ["no order", f"stay {one.position.lower()}"]
    if one.shares_to_trade:
        order.append(f"{amount(abs(one.shares_to_trade)).removesuffix('.00')} shares")
    if one.skipped:
        order.append(one.skipped)
    if one.weight and abs(one.weight) != 1:
        order.append(f"weight {one.weight:+.1%}")
    exits = [
        f"{name} {level} away" if isinstance(level, str) else f"{name} {price(level)}"
        for name, level in (("stop", one.stop), ("target", one.target))
        if level is not None
    ]
    cells = [[one.symbol, *origin], spoken(one.time).split(), order, exits, since, [one.why]]
    return Row(cells, _has_order(one), drifts)


def _since(one: Signal) -> list[str]:
    if not one.since or not one.since_buy_and_hold:
        return []
    return [
        percent(one.since.return_pct) + (" DRIFT" if one.drift and one.drift.flagged else ""),
        f"buy-and-hold {percent(one.since_buy_and_hold.return_pct)}",
        f"from {one.since.start[:10]}",
    ]


def _since_in_words(one: Signal) -> Iterator[Text]:
    if (ours := one.since) and (theirs := one.since_buy_and_hold):
        yield plain(
            f"After training, from {spoken(ours.start)}: {percent(ours.return_pct)} and Sharpe "
            f"{ours.sharpe:.2f}, against {percent(theirs.return_pct)} and {theirs.sharpe:.2f} for "
            "buy-and-hold."
        )
    yield from (plain(line, "bold red") for line in flags([one]))


def _drift_in_words(one: Signal) -> str:
    assert one.drift
    return (
        f"Its Sharpe ratio since training is {one.drift.sharpe:.2f}. With its out-of-sample record of "
        f"{one.drift.record_sharpe:.2f}, chance seldom goes below {one.drift.lowest_plausible:.2f}."
    )
