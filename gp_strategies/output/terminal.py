"""Results for the terminal. Users' text goes in as `Text`, so it is never read as markup."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import pandas as pd
from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from gp_strategies.market.notes import summed_up
from gp_strategies.output import sentences
from gp_strategies.output.outline import Outline, outline
from gp_strategies.records import spoken
from gp_strategies.rules.language import Rule
from gp_strategies.rules.language import as_text as rule_texts
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.replay import Replayed
from gp_strategies.trading.signals import Signal

if TYPE_CHECKING:
    from gp_strategies.validation.outcome import Outcome

COLOURS = {
    "long": "green",
    "short": "red",
    "leave": "yellow",
    "keep": "dim",
    "logic": "cyan",
    "predicate": "",
}
VERDICT_COLOURS = {"edge": "bold green", "fragile": "bold yellow", "no better than holding": "bold yellow"}
METRIC_HEADINGS = ("Return", "Sharpe", "Drawdown", "Trades")
BESIDE_HEADINGS = (*METRIC_HEADINGS, "Buy-and-hold", "Its Sharpe")
TRADES_SHOWN = 10


def as_text(view: RenderableType) -> str:
    page = io.StringIO()
    Console(file=page, width=100, color_system=None, force_jupyter=False).print(view)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


@contextmanager
def progress_bars(shown: bool) -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage, on standard error where that is a terminal or a notebook."""
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    live = shown and (console.is_terminal or console.is_jupyter)
    bars = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True)
    stages = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)

    with bars if live else nullcontext():
        yield advance


def outcome(result: "Outcome") -> RenderableType:
    ours, benchmark = result.out_of_sample, result.buy_and_hold
    windows = [
        (
            f"{spoken(fold.test.start)} to {spoken(fold.test.end)}",
            *_beside_benchmark(fold.test, fold.buy_and_hold),
        )
        for fold in result.folds
    ]
    symbols = [(one.symbol, *_beside_benchmark(one.out_of_sample, one.buy_and_hold)) for one in result.stocks]
    parts: list[RenderableType] = [
        _plain(result.verdict_text, VERDICT_COLOURS.get(result.verdict or "", "bold")),
        _table(
            ("Test window", *BESIDE_HEADINGS),
            windows,
            total=("Out of sample", *_beside_benchmark(ours, benchmark)),
        ),
    ]
    if symbols:
        parts.append(_table(("Symbol", *BESIDE_HEADINGS), symbols))
    parts += map(
        _plain, [sentences.annualised(ours), sentences.latest_third(result), *sentences.checks(result)]
    )
    trained = result.latest.train
    parts += [
        "",
        _plain(f"Rule to trade now, trained on {spoken(trained.start)} to {spoken(trained.end)}:", "bold"),
    ]
    parts.append(rule(result.rule))
    if result.latest.holds:
        parts += [_plain(sentences.why_no_rule(result)), rule(result.latest.best.rule)]
    if result.settings.search.selection == "nsga2":
        front = [(str(one.rule), str(one.tests), f"{one.fitness or 0:.2f}") for one in result.front]
        parts.append(_table(("Best rule of each size", "Size", "Fitness"), front))
    return Group(*parts, "", *(_plain(sentences.order(one)) for one in result.signals))


def rule(shown: Rule) -> RenderableType:
    """The tree, and below it the text that a rule file holds."""
    drawn = outline(shown)
    texts = [_plain(f'{key} = "{text}"', "dim") for key, text in rule_texts(shown).items()]
    return Group(_branch(Tree(_label("", drawn)), drawn), *(texts if drawn.branches else []))


def backtest(result: Replayed) -> RenderableType:
    accounts = [
        (name, f"{metrics.final_equity:,.2f}", *_figures(metrics), f"{metrics.exposure_pct:.0f}%")
        for name, metrics in (("Rule", result.strategy), ("Buy-and-hold", result.buy_and_hold))
    ]
    stamp = "%Y-%m-%d %H:%M" if "T" in result.strategy.start else "%Y-%m-%d"
    trades = [
        (
            f"{trade.entry_time:{stamp}}",
            f"{trade.entry_price:.6g}",
            *(
                ("still open", "")
                if pd.isna(trade.exit_time)
                else (f"{trade.exit_time:{stamp}}", f"{trade.exit_price:.6g}")
            ),
            f"{trade.pnl:+,.2f}",
        )
        for trade in result.trades.tail(TRADES_SHOWN).itertuples()
    ]
    return Group(
        _plain(
            f"{result.symbol} from {spoken(result.strategy.start)} to {spoken(result.strategy.end)}", "bold"
        ),
        rule(result.rule),
        *_periods(result),
        _table(
            ("All dates" if result.periods else "", "Final equity", *METRIC_HEADINGS, "Exposure"), accounts
        ),
        _plain(sentences.annualised(result.strategy)),
        *([_table(("Latest entries", "Price", "Exit", "Price", "Profit"), trades)] if trades else []),
    )


def _periods(result: Replayed) -> list[RenderableType]:
    rows = [
        (
            f"{period.name.capitalize()}: {spoken(period.strategy.start)} to {spoken(period.strategy.end)}",
            *_beside_benchmark(period.strategy, period.buy_and_hold),
        )
        for period in result.periods
    ]
    return (
        [_plain(sentences.trained_on(result), "bold"), _table(("", *BESIDE_HEADINGS), rows)] if rows else []
    )


def signal(result: Signal) -> RenderableType:
    verdict = result.verdict_text or "This rule has not been tested against luck."
    return Group(
        _plain(sentences.order(result), "bold"),
        *(_plain(f"Warning: {warning}", "bold yellow") for warning in result.warnings),
        _plain(f"Why: {result.why}"),
        _plain(verdict),
    )


def book(signals: Sequence[Signal]) -> RenderableType:
    return Group(*map(signal, signals))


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
    notes = map(_plain, lines)
    return Group(
        _table(("Symbol", "Bars", "A year", "First bar", "Close", "Last bar", "Close"), rows), *notes
    )


def _further_columns(inspected: dict) -> list[str]:
    return [f"Further columns: {', '.join(inspected['columns'])}."] if inspected["columns"] else []


def experiment(summary: pd.DataFrame) -> RenderableType:
    from gp_strategies.runs.summary import compare

    comparison = compare(summary)
    points = [
        (
            ", ".join(map(str, point.Index)) if isinstance(point.Index, tuple) else str(point.Index),
            str(point.runs),
            f"{point.sharpe:.2f} ({point.sharpe_q1:.2f} to {point.sharpe_q3:.2f})",
            f"{point.sharpe_lead:+.2f} ({point.sharpe_lead_q1:+.2f} to {point.sharpe_lead_q3:+.2f})",
            f"{point.train_sharpe:.2f}",
            f"{point.tests:g}",
        )
        for point in comparison.itertuples()
    ]
    symbols = [
        (
            str(symbol),
            f"{rows['sharpe'].median():.2f}",
            f"{rows['buy_and_hold_sharpe'].median():.2f}",
            f"{rows['bars_per_year'].median():g}",
            *(f"{rows[name].median():.3g}".replace("nan", "") for name in ("p_value", "p_adjusted")),
            ", ".join(
                f"{name} ({n})" if len(rows) > 1 else name
                for name, n in rows["verdict"].value_counts().items()
                if name
            ),
        )
        for symbol, rows in summary.groupby("symbol", sort=False)
    ]
    keys = ", ".join(filter(None, comparison.index.names)) or "Settings"
    return Group(
        _plain(sentences.family_verdict(summary), "bold"),
        _table(("Symbol", "Sharpe", "Buy-and-hold", "Bars a year", "p", "Corrected", "Verdict"), symbols),
        _table((keys, "Runs", "Sharpe", "Lead over buy-and-hold", "In training", "Size"), points),
        _plain("Out-of-sample medians over all seeds and symbols, with quartiles in brackets."),
    )


def _plain(text: str, style: str = "") -> Text:
    return Text("".join(char if char.isprintable() else " " for char in text), style)


def _label(edge: str, part: Outline) -> Text:
    return Text.assemble((f"{edge}: " if edge else "", "dim"), (part.label, COLOURS[part.kind]))


def _branch(tree: Tree, part: Outline) -> Tree:
    for edge, child in part.branches:
        _branch(tree.add(_label(edge, child)), child)
    return tree


def _figures(metrics: Metrics) -> tuple[str, ...]:
    drawdown = f"{metrics.max_drawdown_pct:.1f}%"
    return sentences.percent(metrics.return_pct), f"{metrics.sharpe:.2f}", drawdown, f"{metrics.trades:,}"


def _beside_benchmark(ours: Metrics, benchmark: Metrics) -> tuple[str, ...]:
    return *_figures(ours), *_figures(benchmark)[:2]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], total: Sequence[str] = ()) -> Table:
    table = Table(box=box.SIMPLE, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(_plain(heading), justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    if total:
        table.add_row(*map(_plain, total), style="bold")
    return table
