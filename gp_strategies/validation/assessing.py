"""Running a study's searches on the real prices, and recording all that a user may ask about them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.features.bits import pack, unpack
from gp_strategies.market.bar_size import bar_size
from gp_strategies.market.market import Market, Window
from gp_strategies.records import finite
from gp_strategies.rules.language import BUY_AND_HOLD
from gp_strategies.search.fitness import hurdle, scorer_for
from gp_strategies.search.loop import Evolution, evolve
from gp_strategies.search.trees import Tree
from gp_strategies.trading.account import trade
from gp_strategies.trading.metrics import Metrics, account_notes, equity_table
from gp_strategies.trading.orders import Stint, place_orders
from gp_strategies.trading.ratios import Ratios
from gp_strategies.trading.replay import Replay
from gp_strategies.trading.signals import next_signal
from gp_strategies.validation.checks import latest_third, run_checks
from gp_strategies.validation.outcome import Candidate, Choice, Fold, Outcome, Stock
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import Walk, fold_seed, rule_of

UNUSABLE = "Where no rule reached search.min_trades with a finite fitness, buy-and-hold stood in."


def assess(study: Study, seed: int, on_search: Callable[[int, int], None] = lambda done, of: None) -> Outcome:
    """The outcome without its luck test."""
    market, settings = study.market, study.settings
    windows: list[tuple[Window, Window | None]] = [*study.plan.folds, (study.plan.latest, None)]
    choices, strategies, log = [], [], list[dict]()
    for number, (training, test) in enumerate(windows):
        on_search(number, len(windows))
        evolution = evolve(study.training(training), fold_seed(seed, number))
        choices.append(_choice(study, evolution, training, test))
        strategies.append(evolution.strategy)
        log += _log(study, evolution, number, training, test)
    on_search(len(windows), len(windows))

    walk, folds, latest = (
        Walk(study, strategies[:-1]),
        [Fold(**one) for one in choices[:-1]],
        Choice(**choices[-1]),
    )
    traded, benchmark = walk.ledger, walk.benchmark
    stocks = {symbol: stock for symbol in range(len(market.prices)) if (stock := _on_its_own(walk, symbol))}
    absent = [prices.symbol for symbol, prices in enumerate(market.prices) if symbol not in stocks]
    last = study.plan.latest[1]
    listed = [
        study.as_given[stock.symbol]
        for symbol, stock in stocks.items()
        if market.listed_until(last)[symbol] == last
    ]
    since_training = settings.updated({"data.start": folds[0].train.start})
    tested = settings.validation.shuffles != 0 and not walk.no_rule_tested
    return Outcome(
        symbol=market.name,
        seed=seed,
        out_of_sample=walk.out_of_sample,
        buy_and_hold=walk.buy_and_hold,
        latest_third=latest_third(traded, benchmark),
        checks=run_checks(walk, evolution, seed) if tested else None,
        latest=latest,
        hurdle=hurdle(settings.search),
        front=[_candidate(study, tree) for tree in evolution.front()],
        signals=[
            next_signal(Replay(latest.rule, prices, since_training), found_rule=not latest.holds)
            for prices in listed
        ],
        folds=folds,
        stocks=list(stocks.values()) if len(market.prices) > 1 else [],
        notes=[
            *study.notes,
            *([UNUSABLE] if any(fold.best.fitness is None for fold in folds) else []),
            *account_notes(traded, benchmark),
            *(f"{symbol} has no bars in the test windows on which the pool is defined." for symbol in absent),
        ],
        settings=settings,
        bar_size=bar_size(market.times),
        adjusted=all(prices.had_adjusted_close for prices in market.prices),
        equity=equity_table(traded, benchmark),
        trades=traded.trades(),
        log=pd.DataFrame(log),
    )


def _on_its_own(walk: Walk, symbol: int) -> Stock | None:
    """One symbol under the shared rules, in an account of its own. None if it can't trade out of sample."""
    study, (start, end) = walk.study, walk.study.plan.out_of_sample
    prices, slots = study.market.prices[symbol], study.market.slots[symbol]
    first, last = study.market.bars(symbol, max(start, study.joins[symbol]), end)
    if first >= last:
        return None
    alone = Market((prices,))

    def metrics(stints: list[Stint]) -> Metrics:
        own = [
            replace(
                stint,
                decisions=pack(
                    unpack(stint.decisions[:, symbol : symbol + 1], len(study.market.times))[..., slots]
                ),
                first=min(max(first, int(slots.searchsorted(stint.first))), last),
                ready=slots.searchsorted(stint.ready[symbol : symbol + 1]),
            )
            for stint in stints
        ]
        return Metrics.of(trade(alone, place_orders(alone, own, last), study.settings.trading))

    buy_and_hold = metrics([Stint.of(BUY_AND_HOLD, study.features, start, study.joins)])
    return Stock(symbol=prices.symbol, out_of_sample=metrics(walk.stints), buy_and_hold=buy_and_hold)


def _candidate(study: Study, tree: Tree) -> Candidate:
    return Candidate(rule=study.pset.rule(tree), fitness=finite(tree.score), tests=tree.size)


def _choice(study: Study, evolution: Evolution, training: Window, test: Window | None) -> dict[str, Any]:
    """The fields of a Choice, or with a test window those of a Fold."""
    rule = rule_of(evolution.strategy)
    accounts = {"train": (rule, training)} | (
        {"test": (rule, test), "buy_and_hold": (BUY_AND_HOLD, test)} if test else {}
    )
    metrics = {name: Metrics.of(study.ledger(*account)) for name, account in accounts.items()}
    return {
        "rule": rule,
        "holds": evolution.strategy is None,
        "best": _candidate(study, evolution.best),
        **metrics,
    }


def _log(
    study: Study, evolution: Evolution, fold: int, training: Window, test: Window | None
) -> Iterator[dict]:
    best = {generation.best.code: generation.best for generation in evolution.generations}
    results = {code: {"best_rule": str(study.pset.rule(tree))} for code, tree in best.items()}
    columns = []
    for name, window in (("train", training), ("test", test)):
        scorer = window and scorer_for(study.training(window))
        for column, formula, unit in (
            (f"{name}_return_pct", Ratios.total_return, 100),
            (f"{name}_sharpe", Ratios.sharpe, 1),
        ):
            values = unit * scorer.ratio(list(best), formula)[0] if scorer else np.full(len(best), np.nan)
            columns.append((column, dict(zip(best, values))))
    for number, generation in enumerate(evolution.generations):
        tree = generation.best
        yield {
            "fold": fold + 1,
            "generation": number,
            "individuals": generation.individuals,
            "best_fitness": tree.score if np.isfinite(tree.score) else np.nan,
            "mean_fitness": generation.mean_fitness,
            "best_tests": tree.size,
            "mean_tests": generation.mean_size,
            **{column: values[tree.code] for column, values in columns},
            **results[tree.code],
        }
