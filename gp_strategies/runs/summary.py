"""An experiment's table, with a row for each task, and the comparison of its grid points."""

from collections.abc import Mapping
from statistics import fmean, median
from typing import Any

import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from gp_strategies.config import Settings
from gp_strategies.rules.language import predicates_in
from gp_strategies.validation.outcome import Outcome

DECIMALS = 8


def summary_row(outcome: Outcome, point: Mapping[str, Any]) -> dict[str, object]:
    ours, benchmark = outcome.out_of_sample, outcome.buy_and_hold
    row = {
        "symbol": outcome.symbol,
        "seed": outcome.seed,
        **{key: value if type(value) in (int, float) else str(value) for key, value in point.items()},
        **ours.model_dump(
            include={
                "start",
                "end",
                "return_pct",
                "sharpe",
                "max_drawdown_pct",
                "trades",
                "exposure_pct",
                "bars_per_year",
            }
        ),
        **{
            f"buy_and_hold_{name}": getattr(benchmark, name)
            for name in ("return_pct", "sharpe", "max_drawdown_pct")
        },
        "sharpe_lead": ours.sharpe - benchmark.sharpe,
        "train_sharpe": fmean(fold.train.sharpe for fold in outcome.folds),
        "tests": median(len(predicates_in(fold.rule)) for fold in outcome.folds),
        "p_value": outcome.p_value,
        "p_adjusted": outcome.p_adjusted,
        "verdict": outcome.verdict,
        "fragile_because": outcome.doubt.reason if outcome.doubt and outcome.verdict == "fragile" else None,
        "rule": str(outcome.latest),
    }
    return {
        name: round(value, DECIMALS) + 0.0 if isinstance(value, float) and name not in point else value
        for name, value in row.items()
    }


def grid_keys(summary: pd.DataFrame) -> list[str]:
    """The settings that the grid varies, or the whole tables of them."""
    return [name for name in summary if "." in str(name) or name in Settings.model_fields]


def by_point(summary: pd.DataFrame) -> DataFrameGroupBy:
    return summary.groupby(grid_keys(summary) or (lambda row: "all"), sort=False, dropna=False)


def compare(summary: pd.DataFrame) -> pd.DataFrame:
    """Each grid point over all its seeds and symbols: medians and quartiles, never its best run."""
    groups = by_point(summary)
    return pd.DataFrame(
        {
            "runs": groups.size(),
            "sharpe": groups["sharpe"].median(),
            "sharpe_q1": groups["sharpe"].quantile(0.25),
            "sharpe_q3": groups["sharpe"].quantile(0.75),
            "sharpe_lead": groups["sharpe_lead"].median(),
            "sharpe_lead_q1": groups["sharpe_lead"].quantile(0.25),
            "sharpe_lead_q3": groups["sharpe_lead"].quantile(0.75),
            "train_sharpe": groups["train_sharpe"].median(),
            "tests": groups["tests"].median(),
            "edges": groups["verdict"].agg(lambda verdicts: int((verdicts == "edge").sum())),
        }
    )
