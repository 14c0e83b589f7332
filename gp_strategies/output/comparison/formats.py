"""A comparison as Markdown, LaTeX, CSV or JSON. In each, names stay text."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.output.comparison.findings import finding, notes
from gp_strategies.output.comparison.tables import Shown, shown
from gp_strategies.runs.comparing import GridComparison
from gp_strategies.storage.tables import to_csv

TABLES = ("points", "pairs")
# An underscore inside a word is plain text already.
MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
LATEX_SIGNS = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # At the start of a row, these would be read as part of the line break before it.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def export(compared: GridComparison, to: str, table: str | None = None) -> str:
    if table not in (None, *TABLES):
        raise InputError(f"The table is points or pairs, not {table!r}.")
    if to == "csv":
        rows = compared.pairs if table == "pairs" else _points(compared)
        whole = {name: getattr(compared, name) for name in ("measure", "unit", "units")}
        return to_csv(rows.assign(**whole, overall_p=compared.p_value)).decode()
    if to not in MARKUPS:
        raise InputError(f"A comparison is written as markdown, latex or csv, not {to!r}.")
    as_text, as_table = MARKUPS[to]
    tables = [as_table(one) for name, one in shown(compared).items() if table in (None, name)]
    return "\n\n".join([as_text(" ".join([finding(compared), *notes(compared)])), *tables]) + "\n"


def document(compared: GridComparison) -> dict[str, Any]:
    basis = ("measure", "unit", "units", "symbols", "seeds", "unpaired", "confidence")
    return {
        "finding": finding(compared),
        "notes": notes(compared),
        **{name: getattr(compared, name) for name in ("differ", "p_value", "plain_p", *basis)},
        "points": _records(_points(compared)),
        "pairs": _records(compared.pairs),
        "generations": _records(compared.generations),
    }


def _points(compared: GridComparison) -> pd.DataFrame:
    table = compared.points.reset_index(drop=not compared.keys)
    table.insert(0, "point", compared.names)
    return table


def _records(table: pd.DataFrame) -> list[dict]:
    plain = table.astype(dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), str))
    return plain.astype(object).where(table.notna(), None).to_dict("records")


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _markdown_text(text: str) -> str:
    return MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))


def _markdown_table(table: Shown) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(_markdown_text, cells))} |"

    sides = [":---" if column < table.names else "---:" for column in range(len(table.headings))]
    return "\n".join([*map(line, [table.headings, sides, *table.rows]), "", _markdown_text(table.caption)])


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(LATEX_SIGNS))


def _latex_table(table: Shown) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    def stacked(heading: str, side: str) -> str:
        """On one line, the headings would be wider than a page."""
        words = map(_latex_text, textwrap.wrap(heading, 11, break_long_words=False))
        return rf"\shortstack[{side}]{{" + r"\\".join(words) + "}"

    sides = "".join("l" if column < table.names else "r" for column in range(len(table.headings)))
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_latex_text(table.caption)}}}",
            rf"\begin{{tabular}}{{{sides}}}",
            r"\hline",
            line(map(stacked, table.headings, sides)),
            r"\hline",
            *(line(map(_latex_text, row)) for row in table.rows),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


MARKUPS = {"markdown": (_markdown_text, _markdown_table), "latex": (_latex_text, _latex_table)}
