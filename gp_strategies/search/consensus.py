"""Choosing among rules that all scored well.

The very best score owes more to luck than a typical one does.
"""

from collections.abc import Sequence

import numpy as np

from gp_strategies.config import Search
from gp_strategies.rules.pool import Pool
from gp_strategies.search.fitness import Codes, Scorer
from gp_strategies.search.hurdle import is_t_statistic
from gp_strategies.search.selection import Ranking
from gp_strategies.search.trees import Tree
from gp_strategies.trading.ratios import dot

VOTERS = 100
FLATTENING = 0.5  # the power to which the votes are raised, since no rule in the pool is quite the true one
USUAL_THRESHOLDS = 4  # Asking about a value that has this many neither adds to a vote nor takes from it.
SIZE_SHARE = 0.075  # of the size penalty: enough to prefer the smaller of two rules that are much alike


def seeks_consensus(search: Search) -> bool:
    return search.winner == "consensus" and is_t_statistic(search)


def consensus(scorer: Scorer, trees: Sequence[Tree], hurdle: float) -> Tree:
    """Of the trees that clear the hurdle, the one whose Sharpe ratio is highest by the vote of the best."""
    fittest = Ranking.by_score(trees).best_distinct(VOTERS)
    voters = [tree for tree in fittest if tree.score > 0]
    if len(voters) < 2:
        return fittest[0]
    codes, scores = [tree.code for tree in voters], np.array([tree.score for tree in voters])
    penalties = scorer.penalties(voters)
    claims = _votes(voters, scores, scorer.training.pset.pool) * (scores + penalties)
    with np.errstate(all="ignore"):
        worth = _worth_of_returns(scorer, codes, claims)
        sharpes, _ = scorer.from_returns(
            lambda returns: dot(returns, worth) / np.sqrt(dot(returns, returns)), codes
        )
    merits = sharpes - SIZE_SHARE * penalties
    return voters[int(np.where((scores >= hurdle) & np.isfinite(merits), merits, -np.inf).argmax())]


def _worth_of_returns(scorer: Scorer, codes: Codes, claims: np.ndarray) -> np.ndarray:
    """A weight for each bar, by which a rule's returns add up to the total that it deserves.

    A rule's *lead* is the part of its returns that buy-and-hold's leave unexplained. If a voter is the true
    rule, another's lead deserves the voter's t-statistic times the correlation of the two leads. `claims` are
    those t-statistics times the votes. A rule also deserves its beta times buy-and-hold's own total.
    """
    market = scorer.buy_and_hold
    squares, worth, counted = dot(market, market), np.zeros_like(market), 0
    for returns, _ in scorer.batches(codes):
        betas = dot(returns, market) / squares
        leads = np.sqrt(dot(returns, returns) - betas**2 * squares)
        weights = claims[counted : counted + len(returns)] / leads
        weights[~np.isfinite(weights)] = 0
        worth += dot(returns.T, weights) - dot(weights, betas) * market
        counted += len(returns)
    return worth + market * market.sum() / squares


def _votes(voters: Sequence[Tree], scores: np.ndarray, pool: Pool) -> np.ndarray:
    """By likelihood, which for a t-statistic is exp(t² / 2). The thresholds of one value share one say."""
    questions = pool.logic["question"].tolist()
    asked = ({questions[node.opcode] for node in tree if node.opcode < len(questions)} for tree in voters)
    sharing = np.log(np.bincount(questions) / USUAL_THRESHOLDS).tolist()
    logs = scores**2 / 2 - [sum(sharing[question] for question in own) for own in asked]
    votes = np.exp(FLATTENING * (logs - logs.max()))
    return votes / votes.sum()
