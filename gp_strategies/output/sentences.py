"""Findings in plain words, for the terminal and the report alike."""

from typing import TYPE_CHECKING

import pandas as pd

from gp_strategies.records import spoken
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.replay import Replayed
from gp_strategies.trading.signals import Signal

if TYPE_CHECKING:
    from gp_strategies.validation.outcome import Outcome

ORDERS = {
    ("BUY", "LONG"): "BUY",
    ("SELL", "FLAT"): "SELL",
    ("SHORT", "SHORT"): "SHORT",
    ("COVER", "FLAT"): "COVER",
    ("HOLD", "SHORT"): "no order (stay short)",
    ("HOLD", "LONG"): "no order (stay long)",
    ("HOLD", "FLAT"): "no order (stay flat)",
}


ROUNDING = 1e-9


def percent(value: float) -> str:
    return f"{value:+,.1f}%" if abs(value) < 1e6 else f"{value:+.2e}%"


def annualised(metrics: Metrics) -> str:
    return f"Sharpe ratios are after fees, at {metrics.bars_per_year:,g} bars a year."


def trained_on(result: Replayed) -> str:
    """How far a backtest's dates took part in choosing its rule."""
    names = [period.name for period in result.periods]
    if not names:
        return "One rule replayed, with no luck test. Dates that helped to choose it flatter it."
    if "training" not in names:
        return "None of these dates took part in choosing the rule."
    if "after training" not in names:
        return "The rule was chosen for its figures in training, so they flatter it. No later bar is shown."
    return "Judge the rule by the dates after training. It was chosen for its figures in training."


def order(signal: Signal) -> str:
    if signal.abstains:
        return f"{signal.symbol}: no order for the open after {spoken(signal.time)}."
    return (
        f"{signal.symbol}: {ORDERS[signal.action, signal.position]} at the open after {spoken(signal.time)}."
    )


def latest_third(result: "Outcome") -> str:
    part = result.latest_third
    return (
        f"Latest third, from {spoken(part.start)}: "
        f"{percent(part.return_pct)} and Sharpe {part.sharpe:.2f}, against "
        f"{percent(part.buy_and_hold_return_pct)} and {part.buy_and_hold_sharpe:.2f} for buy-and-hold."
    )


def checks(result: "Outcome") -> list[str]:
    """The luck test and what stands beside it, a sentence each."""
    if result.no_rule_tested or not (found := result.checks):
        return []
    lines = []
    if sharpes := result.shuffled_sharpes:
        matched = sum(sharpe >= result.against_luck - ROUNDING for sharpe in sharpes)
        lines.append(f"Luck test: {matched} of {len(sharpes)} shuffled markets did at least as well.")
    if without := sum(fold.holds for fold in result.folds):
        lines.append(
            f"In {without} of {len(result.folds)} windows no rule was found, so buy-and-hold stood in."
        )
    (low, high), late = found.sharpe_lead_interval, found.delayed
    ahead = result.out_of_sample.sharpe > result.buy_and_hold.sharpe
    if found.break_even_fee is None:
        fee = (
            "No fee up to 10% a side removes the lead."
            if ahead
            else "It trails buy-and-hold even without fees."
        )
    else:
        turns = (
            "The lead over buy-and-hold vanishes at a fee of"
            if ahead
            else "It would lead buy-and-hold only at fees below"
        )
        fee = f"{turns} {found.break_even_fee:.3%} a side."
    lines += [
        f"Sharpe less buy-and-hold's: {low:+.2f} to {high:+.2f} (95% bootstrap interval).",
        fee,
        f"With fills one bar later: {percent(late.return_pct)} and Sharpe {late.sharpe:.2f}.",
    ]
    if doubt := found.doubt:
        lines.append(
            f"Doubtful fills: {doubt.fills_pct:.3g}% of all, mostly where {doubt.reason}. "
            f"With those made cautiously: Sharpe {doubt.sharpe:.2f}."
        )
    if found.deflated_sharpe is not None:
        lines.append(
            f"Deflated Sharpe of the latest training winner: {found.deflated_sharpe:.2f} (a diagnostic)."
        )
    return lines


def why_no_rule(result: "Outcome") -> str:
    fitness = result.latest.best.fitness
    if fitness is None:
        return "No rule was found: none had enough trades and a finite fitness. One that was rejected:"
    return (
        "No rule was found: the data shows nothing clear enough to trade. "
        f"The best rule, which was rejected, scored {fitness:.2f} where {result.hurdle:g} is needed:"
    )


def family_verdict(summary: pd.DataFrame) -> str:
    """One sentence on all the rows of an experiment's summary, and one on any fragile leads."""
    dates = f"from {str(summary['start'].min())[:10]} to {str(summary['end'].max())[:10]}"
    if summary["p_adjusted"].isna().all():
        ahead = (summary["sharpe_lead"] > 0).sum()
        return f"Not tested against luck: {ahead} of {len(summary)} runs beat buy-and-hold by Sharpe {dates}."
    edges = summary[summary["verdict"] == "edge"]
    if edges.empty:
        said = f"No evidence of an edge in any of {len(summary)} runs {dates}, after correction."
    else:
        share, symbols = f"{len(edges)} of {len(summary)} runs", ", ".join(edges["symbol"].unique())
        said = f"Evidence of an edge in {share} {dates}, after correction: {symbols}."
    fragile = summary[summary["verdict"] == "fragile"]
    if fragile.empty:
        return said
    reasons = "; ".join(
        f"{', '.join(rows['symbol'].unique())}, because {reason}"
        for reason, rows in fragile.groupby("fragile_because", sort=False)
    )
    return f"{said} Fragile, with a lead that rests on fills that may not be real: {reasons}."
