"""The README's picture: the report's equity chart for a made-up market with a planted rule."""

from common import ROOT, arguments, workers
from families import dip_in_uptrend
from markets import planted_market

import gp_strategies as gps
from gp_strategies.output import charts

if __name__ == "__main__":
    given = arguments(__doc__)
    result = gps.evolve({"a made-up market": planted_market(dip_in_uptrend, 0).bars}, **workers(given))
    verdict, _, evidence = result.verdict_text.partition(". ")[0].partition(": ")
    title = f"{verdict}\n{evidence[0].upper()}{evidence[1:]}.\nRule: {result.rule}"
    (ROOT / "docs" / "equity.svg").write_text(charts.equity_svg(result, title), "utf-8")
