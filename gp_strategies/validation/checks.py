"""What stands beside the verdict: how sure, how recent and how fragile the lead over holding is."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from gp_strategies.rules.bits import pack, unpack
from gp_strategies.trading.account import Portfolio, holding
from gp_strategies.trading.metrics import Metrics, Ratios, Record, finite
from gp_strategies.validation.fills import Doubt, doubt_fills
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import Trained, trade, trade_code

RESAMPLES = 999
HIGHEST_FEE = 0.1


class Period(Record):
    """A part of the out-of-sample account, beside the same part of buy-and-hold's."""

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


def latest_third(traded: Portfolio, held: Portfolio) -> Period:
    skipped = len(traded.returns) * 2 // 3
    ratios = _ratios(traded, traded.returns[skipped:], held.returns[skipped:])
    returns, sharpes = 100 * ratios.total_return(), ratios.sharpe()
    return Period(
        start=traded.panel.stamp(traded.first + skipped),
        end=traded.panel.stamp(traded.last),
        return_pct=returns[0],
        sharpe=sharpes[0],
        buy_and_hold_return_pct=returns[1],
        buy_and_hold_sharpe=sharpes[1],
    )


def run_checks(
    study: Study,
    decisions: Sequence[np.ndarray],
    traded: Portfolio,
    held: Portfolio,
    latest: Trained,
    seed: int,
) -> Checks:
    later = [
        np.stack([pack(np.append(False, row[:-1])) for row in unpack(bits, len(stock))])
        for bits, stock in zip(decisions, study.panel.stocks)
    ]
    return Checks(
        sharpe_lead_interval=_lead_interval(traded, held, seed),
        deflated_sharpe=_deflated_winner(study, latest),
        break_even_fee=_break_even_fee(study, decisions),
        delayed=trade(study, later, study.plan.out_of_sample).metrics(),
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


def _deflated_winner(study: Study, latest: Trained) -> float | None:
    winner = trade_code(study, latest.evolution.best.code, study.plan.latest)
    if not winner.sharpe:
        return None
    trials = sum(generation.individuals for generation in latest.evolution.generations)
    trials += len(study.system.simple_rules()) * (study.settings.search.start == "screened")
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


def _lead_interval(traded: Portfolio, held: Portfolio, seed: int) -> tuple[float, float]:
    if np.array_equal(traded.returns, held.returns):
        return 0.0, 0.0
    from arch.bootstrap import StationaryBootstrap

    block = max(1, round(len(held.returns) ** (1 / 3)))
    bootstrap = StationaryBootstrap(block, traded.returns, held.returns, seed=seed)
    leads = bootstrap.apply(lambda *both: np.diff(_ratios(traded, *both[::-1]).sharpe()), RESAMPLES)
    low, high = np.percentile(leads, [2.5, 97.5])
    return low, high


def _break_even_fee(study: Study, decisions: Sequence[np.ndarray]) -> float | None:
    """With the rules as they were chosen, and buy-and-hold paying the same fee."""
    held = list(map(holding, study.panel.stocks))

    def leads(fee: float) -> bool:
        trading = study.settings.trading.model_copy(update={"fee": fee})
        ours, theirs = (trade(study, side, study.plan.out_of_sample, trading) for side in (decisions, held))
        return ours.sharpe > theirs.sharpe

    low, high = 0.0, HIGHEST_FEE
    if not leads(low) or leads(high):
        return None
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if leads(middle) else (low, middle)
    return round(high, 6)


def _ratios(like: Portfolio, *returns: np.ndarray) -> Ratios:
    return Ratios.of(np.stack(returns), like.bars_per_year, like.trading.risk_free)
