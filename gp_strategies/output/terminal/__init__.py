"""Results for the terminal."""

from gp_strategies.output.terminal.checks import check
from gp_strategies.output.terminal.experiments import experiment
from gp_strategies.output.terminal.layout import as_text, plain, progress_bars, table
from gp_strategies.output.terminal.orders import book, signal
from gp_strategies.output.terminal.prices import inspection
from gp_strategies.output.terminal.results import backtest, outcome
from gp_strategies.output.terminal.rules import rule

__all__ = [
    "as_text",
    "backtest",
    "book",
    "check",
    "experiment",
    "inspection",
    "outcome",
    "plain",
    "progress_bars",
    "rule",
    "signal",
    "table",
]
