"""What stands beside the verdict: how sure, how recent and how fragile the lead over buy-and-hold is."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from gp_strategies.features.bits import pack, unpack
from gp_strategies.records import Record, finite
from gp_strategies.search.loop import Evolution
from gp_strategies.search.screening import pairs_tried, simple_trees
from gp_strategies.trading.account import trade
from gp_strategies.trading.desk import Desk, Stint
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.ratios import Ratios
from gp_strategies.validation.fills import Doubt, doubt_fills
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import Walk

RESAMPLES = 999
HIGHEST_FEE = 0.1


class Third(Record):
    """The latest third of the out-of-sample account, beside the same part of buy-and-hold's."""

    start: str
    end: str
    return_pct: float
    sharpe: float
    buy_and_hold_return_pct: float
    buy_and_hold_sharpe: float


class Checks(Record):
    sharpe_lead_interval: tuple[float, float]  # 95%, for the Sharpe ratio less buy-and-hold's
    deflated_sharpe: float | None  # the probability that the latest training winner beats the best of luck
    break_even_fee: float | None  # a side; None if there is no lead without fees, or no fee removes it
    delayed: Metrics  # with every fill one bar later
    doubt: Doubt | None = None  # None if the prices vouch for every fill


def latest_third(traded: Ledger, benchmark: Ledger) -> Third:
    skipped = len(traded.returns) * 2 // 3
    ratios = _ratios(traded, traded.returns[skipped:], benchmark.returns[skipped:])
    returns, sharpes = 100 * ratios.total_return(), ratios.sharpe()
    return Third(
        start=traded.market.stamp(traded.orders.first + skipped),
        end=traded.market.stamp(traded.orders.last),
        return_pct=returns[0],
        sharpe=sharpes[0],
        buy_and_hold_return_pct=returns[1],
        buy_and_hold_sharpe=sharpes[1],
    )


def run_checks(walk: Walk, latest: Evolution, seed: int) -> Checks:
    traded = walk.ledger
    return Checks(
        sharpe_lead_interval=_lead_interval(traded, walk.benchmark, seed),
        deflated_sharpe=_deflated_winner(walk.study, latest),
        break_even_fee=break_even_fee(traded, walk.benchmark),
        delayed=delayed(walk.study.desk, walk.stints, walk.benchmark),
        doubt=doubt_fills(traded),
    )


@np.errstate(all="ignore")
def deflated_sharpe(
    sharpe: float, trial_variance: float, trials: int, bars: int, skew: float, kurtosis: float
) -> tuple[float, float]:
    """Bailey and Lopez de Prado's threshold and probability. Ratios are per bar, and kurtosis is raw."""
    normal, gamma = NormalDist(), np.euler_gamma
    best = (1 - gamma) * normal.inv_cdf(1 - 1 / trials) + gamma * normal.inv_cdf(1 - 1 / (trials * np.e))
    threshold = np.sqrt(trial_variance) * best
    error = np.sqrt((1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2) / (bars - 1))
    return threshold, normal.cdf((sharpe - threshold) / error)


def _deflated_winner(study: Study, latest: Evolution) -> float | None:
    winner = study.ledgers(latest.strategy_of(latest.best), study.plan.latest)[0]
    if not winner.sharpe:
        return None
    trials = sum(generation.individuals for generation in latest.generations)
    if study.settings.search.start == "screened":
        trials += len(simple_trees(study.pset)) + pairs_tried(study.pset, study.settings.search)
    scores = (winner.returns - winner.returns.mean()) / winner.returns.std()
    _, probability = deflated_sharpe(
        winner.sharpe / np.sqrt(winner.bars_per_year),
        # Skill-less trials vary by sampling alone. The search's own would vary with a real edge, too.
        1 / len(scores),
        max(trials, 2),
        len(scores),
        np.mean(scores**3),
        np.mean(scores**4),
    )
    return finite(probability)


def _lead_interval(traded: Ledger, benchmark: Ledger, seed: int) -> tuple[float, float]:
    if np.array_equal(traded.returns, benchmark.returns):
        return 0.0, 0.0
    from arch.bootstrap import StationaryBootstrap

    block = max(1, round(len(benchmark.returns) ** (1 / 3)))
    bootstrap = StationaryBootstrap(block, traded.returns, benchmark.returns, seed=seed)
    leads = bootstrap.apply(lambda *both: np.diff(_ratios(traded, *both[::-1]).sharpe()), RESAMPLES)
    low, high = np.percentile(leads, [2.5, 97.5])
    return low, high


def break_even_fee(traded: Ledger, benchmark: Ledger) -> float | None:
    """With the rules as they were chosen, and buy-and-hold paying the same fee."""
    from scipy.optimize import bisect

    def lead(fee: float) -> float:
        trading = traded.trading.model_copy(update={"fee": fee})
        ours, theirs = (trade(one.market, one.orders, trading).sharpe for one in (traded, benchmark))
        return ours - theirs

    return round(bisect(lead, 0, HIGHEST_FEE, xtol=1e-7), 6) if lead(0) > 0 >= lead(HIGHEST_FEE) else None


def delayed(desk: Desk, stints: Sequence[Stint], benchmark: Ledger) -> Metrics:
    """With every decision a bar later."""
    late = [replace(stint, decisions=_a_bar_later(stint.decisions)) for stint in stints]
    return Metrics.of(desk.ledger(late, benchmark.orders.last), benchmark)


def _a_bar_later(decisions: np.ndarray) -> np.ndarray:
    bits = np.roll(unpack(decisions, 64 * decisions.shape[-1]), 1, axis=-1)
    bits[..., 0] = False
    return pack(bits)


def _ratios(like: Ledger, *returns: np.ndarray) -> Ratios:
    return Ratios.of(np.stack(returns), like.bars_per_year, like.trading.risk_free)
