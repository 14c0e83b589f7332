"""A verdict in plain words."""

from dataclasses import dataclass

from gp_strategies.records import spoken
from gp_strategies.trading.metrics import Metrics
from gp_strategies.validation.fills import LOCKED, Doubt
from gp_strategies.validation.verdict import SIGNIFICANCE, Verdict


@dataclass(frozen=True)
class Finding:
    judged: str  # such as "the search"
    earner: str  # how the sentence on the figures begins
    subject: str  # the symbol or portfolio
    ours: Metrics
    theirs: Metrics  # buy-and-hold's

    @property
    def where(self) -> str:
        return f"{self.subject} from {spoken(self.ours.start)} to {spoken(self.ours.end)}"

    @property
    def figures(self) -> str:
        own, other = f"{self.ours.sharpe:.2f}", f"{self.theirs.sharpe:.2f}"
        return (
            f"{self.earner} made {self.ours.return_pct:+,.1f}% where buy-and-hold made "
            f"{self.theirs.return_pct:+,.1f}%, with a Sharpe ratio (return for the risk taken) of {own} "
            f"{'for both' if own == other else f'against {other}'}."
        )

    def text(
        self,
        verdict: Verdict | None,
        p_alone: float | None,
        p_adjusted: float | None,
        adjustment: str,
        doubt: Doubt | None,
    ) -> str:
        where, figures = self.where, self.figures
        if p_alone is None or p_adjusted is None:
            return f"Not tested against luck: {self.judged} in {where}. {figures}"
        p = f"p = {p_adjusted:.3g}" + (f" {adjustment}" if p_adjusted != p_alone else "")
        better = f"{self.judged} did better than luck ({p})"
        if verdict == "edge":
            return f"Evidence of an edge in {where}: {better}. {figures}"
        if verdict == "fragile" and doubt and doubt.reason == LOCKED:
            return (
                f"A fragile lead in {where}: {better}, but that rests on a few moves in which {LOCKED}. "
                f"{figures} With no gain from timing those, the ratio is {doubt.sharpe:.2f}."
            )
        if verdict == "fragile" and doubt:
            return (
                f"A fragile lead in {where}: {better}, but that rests on fills that may not be real, because "
                f"{doubt.reason}. {figures} With those fills made cautiously, the ratio is "
                f"{doubt.sharpe:.2f}."
            )
        if verdict == "no better than holding":
            if self.theirs.sharpe < self.ours.sharpe <= 0:
                return (
                    f"No better than cash in place of {where}: {better}, but an edge needs a Sharpe ratio "
                    f"above 0. {figures}"
                )
            return f"No better than buy-and-hold in {where}: {better}, but not than buy-and-hold. {figures}"
        share = f"{p_alone:.0%}" if p_alone >= 0.01 else f"{100 * p_alone:.1g}%"
        often = f"luck alone does as well as {self.judged} in about {share} of tries"
        if p_alone <= SIGNIFICANCE:
            often += ", which is to be expected of one among so many results"
        return f"No evidence of an edge in {where}: {often} ({p}). {figures}"
