"""Findings in plain words, for the terminal and the report alike."""

from typing import TYPE_CHECKING

import pandas as pd

from gp_strategies.config import Trading
from gp_strategies.output.listings import figure, percent
from gp_strategies.records import spoken
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.replay import Replayed
from gp_strategies.validation.fills import LOCKED
from gp_strategies.validation.verdict import SHARPE_TIE

if TYPE_CHECKING:
    from gp_strategies.validation.checking import Checked
    from gp_strategies.validation.checks import Checks
    from gp_strategies.validation.outcome import Outcome

# The fitness measures that are t-statistics, by what they measure.
SCORED = {"timing": "its timing", "alpha": "its lead over buy-and-hold"}


def costs(trading: Trading) -> str:
    """What is charged, as a phrase."""
    charges = [
        phrase
        for charge, phrase in (
            (trading.fee, f"a fee of {100 * trading.fee:g}% a side"),
            (trading.fixed_fee, f"{trading.fixed_fee:g} an order"),
            (trading.slippage, f"slippage of {100 * trading.slippage:g}%"),
            (trading.borrow, f"{100 * trading.borrow:g}% a year on what is borrowed"),
        )
        if charge
    ]
    return ", ".join(charges) or "no fees"


def after_costs(trading: Trading) -> str:
    is_charged = trading.fee or trading.fixed_fee or trading.slippage or trading.borrow
    return "after fees" if is_charged else "for an account with no fees"


def risk_free(trading: Trading) -> str:
    return f"a risk-free rate of {100 * trading.risk_free:g}%"


def annualised(metrics: Metrics, trading: Trading | None = None) -> str:
    charged = after_costs(trading) if trading else "after any fees"
    said = f"Sharpe ratios are {charged}, at {metrics.bars_per_year:,g} bars a year."
    if trading and trading.risk_free:
        return f"{said} They count only the return above {risk_free(trading)} a year."
    return said


def measures(metrics: Metrics) -> list[str]:
    """What the tables of the terminal have no room for."""
    if metrics.fees is None or not metrics.trades:
        return []
    return [
        f"Costs paid: {figure(metrics.fees)}. Turnover: {figure(metrics.turnover, ',.1f')} times the equity "
        f"a year. Average trade: {figure(metrics.average_trade_pct, '+,.2f', '%')}. "
        f"Profit factor: {figure(metrics.profit_factor)}.",
        f"Against buy-and-hold: beta {figure(metrics.beta)}, and alpha {percent(metrics.alpha_pct)} a year "
        f"(t = {figure(metrics.alpha_t)}).",
    ]


def trained_on(result: Replayed) -> str:
    """How far a backtest's dates took part in choosing its rule."""
    if not result.found_rule:
        return "The search found no rule. This is only what stood in for one."
    names = [period.name for period in result.periods]
    if not names:
        return "One rule replayed, with no luck test. Dates that helped to choose it flatter it."
    if "training" not in names:
        return "None of these dates took part in choosing the rule."
    if "after training" not in names:
        return "The rule was chosen for its figures in training, so they flatter it. No later bar is shown."
    return "Judge the rule by the dates after training. It was chosen for its figures in training."


def latest_third(result: "Outcome | Checked") -> str:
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
    lines = luck(result)
    if without := sum(fold.holds for fold in result.folds):
        lines.append(f"In {without} of {len(result.folds)} windows no rule was found, so {stand_in(result)}.")
    low, high = found.sharpe_lead_interval
    lines += [
        f"Sharpe less buy-and-hold's: {low:+.2f} to {high:+.2f} (95% bootstrap interval).",
        *frailties(found, result.out_of_sample.sharpe > result.buy_and_hold.sharpe),
    ]
    if found.deflated_sharpe is not None:
        lines.append(
            f"Deflated Sharpe of the latest training winner: {found.deflated_sharpe:.2f} (a diagnostic)."
        )
    return lines


def luck(result: "Outcome | Checked") -> list[str]:
    if not (sharpes := result.shuffled_sharpes):
        return []
    matched = sum(sharpe >= result.against_luck - SHARPE_TIE for sharpe in sharpes)
    tries = "random flips of the lead's signs" if result.is_flipped else "shuffled markets"
    return [f"Luck test: {matched} of {len(sharpes)} {tries} did at least as well."]


def frailties(found: "Checks | Checked", is_ahead: bool) -> list[str]:
    """What higher fees, late fills and doubtful fills do to the lead."""
    if found.break_even_fee is None:
        fee = (
            "No fee up to 10% a side removes the lead."
            if is_ahead
            else "It trails buy-and-hold even without fees."
        )
    elif is_ahead:
        fee = f"The lead over buy-and-hold vanishes at a fee of {found.break_even_fee:.3%} a side."
    else:
        fee = f"It would lead buy-and-hold only at fees below {found.break_even_fee:.3%} a side."
    late = found.delayed
    lines = [fee, f"With fills one bar later: {percent(late.return_pct)} and Sharpe {late.sharpe:.2f}."]
    if (doubt := found.doubt) and doubt.reason == LOCKED:
        lines.append(f"Locked bars: with no gain from timing them, Sharpe {doubt.sharpe:.2f}.")
    elif doubt:
        lines.append(
            f"Doubtful fills: {doubt.fills_pct:.3g}% of all, mostly where {doubt.reason}. "
            f"With those made cautiously: Sharpe {doubt.sharpe:.2f}."
        )
    return lines


def beside_check(result: "Checked") -> list[str]:
    return [
        *luck(result),
        latest_third(result),
        *frailties(result, result.strategy.sharpe > result.buy_and_hold.sharpe),
    ]


def stand_in(result: "Outcome") -> str:
    """What happened where no rule was found."""
    return "buy-and-hold stood in" if result.settings.search.sides == "long" else "the account stayed flat"


def score(result: "Outcome") -> list[str]:
    """What the latest search's winner scored against its hurdle, and what those numbers mean."""
    fitness, search = result.latest.best.fitness, result.settings.search
    if fitness is None or result.hurdle is None:
        return []
    if scored := SCORED.get(search.fitness.lower()):
        scale = f"{scored} in training is that many standard errors above chance, after a deduction for size"
    else:
        scale = f"that is its fitness in training ({search.fitness})"
    source = (
        "on pure noise, a search this wide seldom gets that far"
        if search.hurdle is None
        else "search.hurdle says so"
    )
    rule = "The best rule" if result.latest.holds else "This rule"
    return [f"{rule} scored {fitness:.2f}: {scale}. A rule needs {result.hurdle:g}, because {source}."]


def why_no_rule(result: "Outcome") -> str:
    if result.latest.best.fitness is None:
        return "No rule was found: none had enough trades and a finite fitness. One that was rejected:"
    return " ".join(
        [
            "No rule was found: the data shows nothing clear enough to trade.",
            *score(result),
            "It was rejected:",
        ]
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
