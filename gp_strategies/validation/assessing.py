"""Running a study's searches on the real prices, and recording all that a user may ask about them."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.market.bar_size import bar_size
from gp_strategies.market.market import Window
from gp_strategies.market.notes import some_of
from gp_strategies.records import finite
from gp_strategies.rules.language import predicates_in
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.fitness import scorer_for
from gp_strategies.search.hurdle import hurdle
from gp_strategies.search.loop import Evolution, evolve_window
from gp_strategies.search.starting import original
from gp_strategies.search.trees import Tree
from gp_strategies.trading.metrics import Contribution, Metrics, account_notes
from gp_strategies.trading.ratios import Ratios
from gp_strategies.trading.replay import Replay
from gp_strategies.trading.signals import NO_RULE, Signal, next_signals
from gp_strategies.validation.checks import latest_third, run_checks
from gp_strategies.validation.luck import is_flipped
from gp_strategies.validation.outcome import Candidate, Choice, Fold, Original, Outcome
from gp_strategies.validation.parts import on_its_own
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import Walk, fold_seed

UNUSABLE = "Where no rule reached search.min_trades with a finite fitness, none was traded."


def assess(study: Study, seed: int, on_search: Callable[[int, int], None] = lambda done, of: None) -> Outcome:
    """The outcome without its luck test."""
    market, settings = study.market, study.settings
    windows: list[tuple[Window, Window | None]] = [*study.plan.folds, (study.plan.latest, None)]
    choices, strategies, log = [], [], list[dict]()
    for number, (training, test) in enumerate(windows):
        on_search(number, len(windows))
        evolution = evolve_window(study.training(training), fold_seed(seed, number))
        choices.append(_choice(study, evolution, training, test))
        strategies.append(evolution.strategy)
        log += (
            {"fold": number + 1, "generation": step} | row
            for step, row in enumerate(_log(study, evolution, training, test))
        )
    on_search(len(windows), len(windows))

    walk, folds = Walk(study, strategies[:-1]), [Fold(**one) for one in choices[:-1]]
    traded, benchmark, symbols = walk.ledger, walk.benchmark, range(len(market.prices))
    stocks = {symbol: on_its_own(walk, symbol) for symbol in symbols if len(symbols) > 1}
    notes = [*study.notes, *account_notes(traded, benchmark)]
    if any(fold.best.fitness is None for fold in folds):
        notes.insert(len(study.notes), UNUSABLE)
    if absent := [market.prices[symbol].symbol for symbol, stock in stocks.items() if not stock]:
        notes.append(f"The test windows have no bars on which the pool is defined for {some_of(absent)}.")
    tested = settings.validation.shuffles != 0 and not walk.no_rule_tested
    return Outcome(
        symbol=market.name,
        seed=seed,
        is_flipped=is_flipped(market),
        out_of_sample=walk.out_of_sample,
        buy_and_hold=walk.buy_and_hold,
        original=_original(walk),
        latest_third=latest_third(traded, benchmark),
        checks=run_checks(walk, evolution, seed) if tested else None,
        latest=Choice(**choices[-1]),
        hurdle=hurdle(settings.search, study.pset.pool),
        front=[_candidate(evolution, tree) for tree in evolution.front()],
        signals=_signals(study, evolution.strategy, folds[0].train.start),
        folds=folds,
        stocks=list(filter(None, stocks.values())),
        contributions=Contribution.each(traded),
        notes=notes,
        settings=settings,
        bar_size=bar_size(market.times),
        adjusted=all(prices.had_adjusted_close for prices in market.prices),
        equity=walk.equity,
        trades=traded.trades(),
        log=pd.DataFrame(log),
    )


def _original(walk: Walk) -> Original | None:
    given, traded = original(walk.study.settings), walk.study.original
    if given and traded:
        return Original(rule=given.rule, exits=given.exits, out_of_sample=Metrics.of(traded, walk.benchmark))
    return None


def _signals(study: Study, found: Strategy | None, start: str) -> list[Signal]:
    strategy = found or Strategy.stand_in(study.settings)
    settings = study.settings.updated({"data.start": start}).model_copy(
        update={"exits": strategy.settings.exits}
    )
    replay = Replay(strategy.rule, list(study.as_given.values()), settings)
    signals = next_signals(replay, no_order=None if found else NO_RULE)
    return [signal.model_copy(update={"notes": []}) for signal in signals]


def _candidate(evolution: Evolution, tree: Tree) -> Candidate:
    strategy = evolution.strategy_of(tree)
    return Candidate(
        rule=strategy.rule,
        exits=strategy.exits,
        fitness=finite(tree.score),
        tests=len(predicates_in(strategy.rule)),
    )


def _choice(study: Study, evolution: Evolution, training: Window, test: Window | None) -> dict[str, Any]:
    """The fields of a Choice, or with a test window those of a Fold."""
    strategy = evolution.strategy or Strategy.stand_in(study.settings)
    fields = {
        "rule": strategy.rule,
        "exits": strategy.exits,
        "holds": evolution.strategy is None,
        "best": _candidate(evolution, evolution.best),
    }
    metrics = {"train": Metrics.of(*study.ledgers(strategy, training))}
    if test:
        metrics["test"], metrics["buy_and_hold"] = Metrics.side_by_side(*study.ledgers(strategy, test))
    return fields | metrics


def _log(study: Study, evolution: Evolution, training: Window, test: Window | None) -> Iterator[dict]:
    """A row for each generation. A committee's members follow one another."""
    for fellows, group in groupby(evolution.generations, lambda generation: generation.fellows):
        generations = list(group)
        best = {generation.best.code: generation.best for generation in generations}
        results: dict[bytes, dict] = {code: {} for code in best}
        for name, window in (("train", training), ("test", test)):
            scorer = window and scorer_for(study.training(window), fellows)
            for column, formula, unit in (
                ("return_pct", Ratios.total_return, 100),
                ("sharpe", Ratios.sharpe, 1),
            ):
                values = unit * scorer.ratio(list(best), formula)[0] if scorer else np.full(len(best), np.nan)
                for code, value in zip(best, values):
                    results[code][f"{name}_{column}"] = value
        for code, tree in best.items():
            results[code]["best_rule"] = str(evolution.training.strategy_of(tree, fellows))
        for generation in generations:
            tree = generation.best
            yield {
                "individuals": generation.individuals,
                "best_fitness": tree.score if np.isfinite(tree.score) else np.nan,
                "mean_fitness": generation.mean_fitness,
                "best_tests": tree.size,
                "mean_tests": generation.mean_size,
                **results[tree.code],
            }
