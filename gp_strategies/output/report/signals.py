"""The page of a morning's signals."""

from collections.abc import Sequence

from gp_strategies.output import signal_table
from gp_strategies.output.report.rendering import render
from gp_strategies.trading.signals import Signal


def signals_page(signals: Sequence[Signal], errors: Sequence[str]) -> str:
    return render("signals", {}, signals=signals, errors=errors, table=signal_table)
