"""Many runs side by side."""

import pandas as pd
from rich.console import Group, RenderableType

from gp_strategies.output import sentences
from gp_strategies.output.terminal.layout import plain, table


def experiment(summary: pd.DataFrame) -> RenderableType:
    from gp_strategies.output.comparison.findings import short_form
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
    headings = ["Symbol", "Sharpe", "Buy-and-hold", "Bars a year"]
    if summary["p_value"].notna().any():
        headings += ["p", "Corrected", "Verdict"]
    keys = ", ".join(filter(None, comparison.index.names)) or "Settings"
    return Group(
        plain(sentences.family_verdict(summary), "bold"),
        table(headings, [row[: len(headings)] for row in symbols]),
        table((keys, "Runs", "Sharpe", "Lead over buy-and-hold", "In training", "Size"), points),
        plain("Out-of-sample medians over all seeds and symbols, with quartiles in brackets."),
        *map(plain, short_form(summary)),
    )
