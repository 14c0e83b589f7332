"""A search's result, and a backtest."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from gp_strategies.output import listings, sentences
from gp_strategies.output.listings import BESIDE_HEADINGS, beside_benchmark
from gp_strategies.output.terminal.layout import plain, table
from gp_strategies.output.terminal.orders import in_brief
from gp_strategies.output.terminal.rules import rule
from gp_strategies.records import spoken
from gp_strategies.trading.metrics import Contribution, Metrics
from gp_strategies.trading.replay import Replayed

if TYPE_CHECKING:
    from gp_strategies.validation.outcome import Outcome

VERDICT_COLOURS = {"edge": "bold green", "fragile": "bold yellow", "no better than holding": "bold yellow"}
MOST_ROWS = 10


def outcome(result: "Outcome") -> RenderableType:
    ours, settings, latest = result.out_of_sample, result.settings, result.latest
    windows = [(_dates(fold.test), *beside_benchmark(fold.test, fold.buy_and_hold)) for fold in result.folds]
    total = ("Out of sample", *beside_benchmark(ours, result.buy_and_hold))
    findings = [
        sentences.annualised(ours, settings.trading),
        *([] if result.no_rule_tested else sentences.measures(ours)),
        sentences.latest_third(result),
        *sentences.checks(result),
    ]
    heading = "The latest search," if latest.holds else "Rule to trade now,"
    parts: list[RenderableType] = [
        plain(result.verdict_text, VERDICT_COLOURS.get(result.verdict or "", "bold")),
        table(("Test window", *BESIDE_HEADINGS), windows, total),
        *map(plain, findings),
        *contributors(result.contributions),
        *_original(result),
        "",
        plain(f"{heading} trained on {_dates(latest.train)}:", "bold"),
    ]
    if latest.holds:
        parts += [plain(sentences.why_no_rule(result)), rule(latest.best.rule, settings, latest.best.exits)]
    else:
        parts += [rule(latest.rule, settings, latest.exits), *map(plain, sentences.score(result))]
    if settings.search.selection == "nsga2":
        front = [(str(one), str(one.tests), listings.figure(one.fitness)) for one in result.front]
        parts.append(table(("Best rule of each size", "Size", "Fitness"), front))
    return Group(*parts, "", *in_brief(result.signals, MOST_ROWS))


def backtest(result: Replayed) -> RenderableType:
    return Group(
        plain(f"{result.symbol} from {_dates(result.strategy)}", "bold"),
        rule(result.rule, result.settings, result.settings.exits.given),
        *_periods(result),
        *accounts(result),
        *contributors(result.contributions),
        *_latest_trades(result),
    )


def accounts(result: Replayed) -> list[RenderableType]:
    ours = result.strategy
    rows = [
        (name, f"{metrics.final_equity:,.2f}", *listings.figures(metrics), f"{metrics.exposure_pct:.0f}%")
        for name, metrics in (("Rule", ours), ("Buy-and-hold", result.buy_and_hold))
    ]
    headings = ("All dates" if result.periods else "", "Final equity", *listings.HEADINGS, "Exposure")
    said = [sentences.annualised(ours, result.settings.trading), *sentences.measures(ours)]
    return [table(headings, rows), *map(plain, said)]


def _original(result: "Outcome") -> list[RenderableType]:
    if not (original := result.original):
        return []
    rows = [
        ("The original", *listings.figures(original.out_of_sample)),
        ("The search", *listings.figures(result.out_of_sample)),
    ]
    return [
        "",
        plain("The rule that the search started from:", "bold"),
        rule(original.rule, result.settings, original.exits),
        table(("On the test windows", *listings.HEADINGS), rows),
    ]


def _periods(result: Replayed) -> list[RenderableType]:
    rows = [
        (
            f"{one.name.capitalize()}: {_dates(one.strategy)}",
            *beside_benchmark(one.strategy, one.buy_and_hold),
        )
        for one in result.periods
    ]
    return [plain(sentences.trained_on(result), "bold"), table(("", *BESIDE_HEADINGS), rows)] if rows else []


def contributors(contributions: Sequence[Contribution]) -> list[RenderableType]:
    if not contributions:
        return []
    headings, rows = listings.contributions(contributions[:MOST_ROWS])
    if rest := contributions[MOST_ROWS:]:
        trades, profit = sum(one.trades for one in rest), sum(one.pnl for one in rest)
        rows.append((f"The other {len(rest):,}", "", "", f"{trades:,}", listings.figure(profit, "+,.2f")))
    return [table(("Largest contributors", *headings[1:]), rows)]


def _latest_trades(result: Replayed) -> list[RenderableType]:
    if result.trades.empty:
        return []
    # The prices and sizes of different symbols say little side by side, and there is no room for them.
    unshown = ["entry_price", "exit_price"] if result.contributions else ["symbol"]
    latest = result.trades.tail(MOST_ROWS).drop(columns=["shares", *unshown])
    return ["", plain("Latest trades:", "bold"), table(*listings.trades(latest))]


def _dates(metrics: Metrics) -> str:
    return f"{spoken(metrics.start)} to {spoken(metrics.end)}"
