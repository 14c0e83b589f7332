"""What a comparison found, and how, in plain words."""

from typing import Any

import pandas as pd

from gp_strategies.runs.comparing import MEASURES, GridComparison
from gp_strategies.runs.ranks import fewest_pairs
from gp_strategies.runs.summary import by_point

MOST_PAIRS_NAMED = 3
ENOUGH_SEEDS = 5  # Fewer show only a large difference.


def short_form(summary: pd.DataFrame) -> list[str]:
    """What `run` says of its grid, if it has one."""
    if by_point(summary).ngroups == 1:
        return []
    compared = GridComparison(summary)
    return [finding(compared), *notes(compared)]


def finding(compared: GridComparison) -> str:
    measure, count = MEASURES[compared.measure], len(compared.names)
    if count == 1:
        return "Nothing to test: there is one grid point. Give an experiment a [grid] of settings to compare."
    if not compared.units:
        return "Nothing to test: no symbol and seed has a result at every grid point."
    if not compared.is_testable:
        return f"Nothing to test: there is one {compared.unit}, and a test needs several."
    if compared.all_tied:
        return f"No difference: for each {compared.unit}, all {count} grid points tie in the {measure}."
    if compared.lacks_seeds:
        return (
            f"No finding: with one seed, a difference in the {measure} can't be told from that seed's luck, "
            f"which all symbols share. Add seeds to the experiment: {ENOUGH_SEEDS} or more."
        )
    test = f"{'Wilcoxon' if count == 2 else 'Friedman'}'s p = {compared.plain_p:.3g}"
    if f"{compared.p_value:.3g}" != f"{compared.plain_p:.3g}":
        test += f", or {compared.p_value:.3g} allowing for each seed's luck across symbols"
    if not compared.differ:
        return f"No evidence that the {count} grid points differ in the {measure} ({test})."
    said = f"The {count} grid points differ in the {measure} ({test})"
    found = compared.numbered_pairs.query("differs").sort_values("p_value", kind="stable")
    if found.empty:
        return f"{said}, but no pair does after correction."
    named = [_higher(compared, pair) for pair in found.head(MOST_PAIRS_NAMED).to_dict("records")]
    more = [f"Pairs that differ: {len(found)} in all."] if len(found) > len(named) else []
    return " ".join([f"{said}.", *named, *more])


def notes(compared: GridComparison) -> list[str]:
    """The unit, and what limits the finding."""
    said = [_unit(compared)] if compared.units else []
    pairs = len(compared.numbered_pairs)
    if pairs and compared.units < (fewest := fewest_pairs(pairs)):
        advice = f"No pair can reach p = 0.05 with {compared.units} {compared.unit}s: that takes {fewest}."
        if compared.unit == "symbol" and len(compared.seeds) >= fewest:
            advice += (
                " For a finding on these symbols alone, compare with the seed as the unit (--unit seed)."
            )
        said.append(advice)
    if compared.unpaired:
        said.append(f"Runs left out, for want of a partner at every grid point: {compared.unpaired:,}.")
    return said


def _unit(compared: GridComparison) -> str:
    symbols, seeds = len(compared.symbols), len(compared.seeds)
    said = f"The unit is the {compared.unit} (n = {compared.units:,})"
    if compared.unit == "symbol":
        return f"{said}, each the mean of its {seeds:,} seeds." if seeds > 1 else f"{said}."
    if symbols > 1:
        return f"{said}, each the mean of {symbols:,} symbols. That says nothing of other symbols or dates."
    return f"{said}, all on {compared.symbols[0]}. That says nothing of other symbols or dates."


def _higher(compared: GridComparison, pair: dict[str, Any]) -> str:
    higher, lower, a = pair["point"], pair["against"], pair["a"]
    if not compared.is_higher(higher, lower):
        higher, lower, a = lower, higher, 1 - a
    ours, theirs = compared.values[higher], compared.values[lower]
    settings = ", ".join(f"{key} = {value}" for key, value in zip(compared.keys, ours))
    corrected = f", corrected p = {pair['p_adjusted']:.3g}" if len(compared.names) > 2 else ""
    return f"It is higher with {settings} than with {', '.join(theirs)} (A = {a:.2f}{corrected})."
