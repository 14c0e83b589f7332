"""Running a study's searches on the real prices, and recording all that a user may ask about them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.market.bar_size import bar_size
from gp_strategies.rules.systems import LONG, Tree
from gp_strategies.search.toolbox import hurdle
from gp_strategies.trading.metrics import finite
from gp_strategies.trading.replay import Replay, equity_table, skipped_note
from gp_strategies.trading.signals import next_signal
from gp_strategies.validation.checks import latest_third, run_checks
from gp_strategies.validation.outcome import Candidate, Choice, Fold, Outcome, Stock
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import (
    Trained,
    rule_of,
    scorer_for,
    stitched,
    trade,
    trade_code,
    train,
)
from gp_strategies.validation.windows import Window

UNUSABLE = "Where no rule reached search.min_trades with a finite fitness, buy-and-hold stood in."
DELISTED_AFTER = 10  # bars of the other stocks


def assess(study: Study, seed: int, on_search: Callable[[int, int], None] = lambda done, of: None) -> Outcome:
    """The outcome without its luck test."""
    plan, settings = study.plan, study.settings
    folds, codes = [], []
    log: list[dict] = []
    for number, (training, test) in enumerate(plan.folds):
        on_search(number, len(plan.folds) + 1)
        trained = train(study, training, seed, number)
        tested = {"test": trained.code, "buy_and_hold": LONG}
        metrics = {name: trade_code(study, code, test).metrics() for name, code in tested.items()}
        folds.append(Fold(**_choice(study, trained, training), **metrics))
        codes.append(trained.code)
        log += _log(study, trained, number, training, test)
    latest = train(study, plan.latest, seed, len(folds))
    log += _log(study, latest, len(folds), plan.latest, None)
    on_search(len(folds) + 1, len(folds) + 1)

    decisions = stitched(study, codes)
    traded, held = trade(study, decisions, plan.out_of_sample), trade_code(study, LONG, plan.out_of_sample)
    stocks = study.panel.stocks
    absent = [stock.symbol for number, stock in enumerate(stocks) if number not in traded.accounts]
    listed = [n for n in traded.accounts if study.panel.slots[n][-1] >= plan.latest[1] - DELISTED_AFTER]
    since_training = settings.updated({"data.start": folds[0].train.start})
    return Outcome(
        symbol=study.panel.symbol,
        seed=seed,
        out_of_sample=traded.metrics(),
        buy_and_hold=held.metrics(),
        latest_third=latest_third(traded, held),
        checks=None
        if settings.validation.shuffles == 0 or set(codes) == {LONG}
        else run_checks(study, decisions, traded, held, latest, seed),
        latest=Choice(**_choice(study, latest, plan.latest)),
        hurdle=hurdle(settings.search),
        front=[_candidate(study, tree) for tree in latest.evolution.front()],
        signals=[
            next_signal(
                Replay(rule_of(study, latest.code), study.as_given[stocks[n].symbol], since_training),
                found_rule=not latest.holds_back,
            )
            for n in listed
        ],
        folds=folds,
        stocks=[
            Stock(
                symbol=stocks[n].symbol,
                out_of_sample=traded.part(n).metrics(),
                buy_and_hold=held.part(n).metrics(),
            )
            for n in traded.accounts
            if len(stocks) > 1
        ],
        notes=[
            *study.notes,
            *([UNUSABLE] if any(fold.best.fitness is None for fold in folds) else []),
            *skipped_note(traded, held),
            *(f"{symbol} has no bars in the test windows on which the pool is defined." for symbol in absent),
        ],
        settings=settings,
        bar_size=bar_size(study.panel.times),
        adjusted=all(stock.had_adjusted_close for stock in stocks),
        equity=equity_table(traded, held),
        trades=pd.concat(
            [account.trades().assign(symbol=stocks[n].symbol) for n, account in traded.accounts.items()],
            ignore_index=True,
        ),
        log=pd.DataFrame(log),
    )


def _candidate(study: Study, tree: Tree) -> Candidate:
    return Candidate(rule=rule_of(study, tree.code), fitness=finite(tree.score), tests=tree.tests)


def _choice(study: Study, trained: Trained, window: Window) -> dict[str, Any]:
    return {
        "rule": rule_of(study, trained.code),
        "holds": trained.holds_back,
        "best": _candidate(study, trained.evolution.best),
        "train": trade_code(study, trained.code, window).metrics(),
    }


def _log(study: Study, trained: Trained, fold: int, training: Window, test: Window | None) -> Iterator[dict]:
    generations = trained.evolution.generations
    codes = [generation.best.code for generation in generations]
    texts = {code: str(rule_of(study, code)) for code in set(codes)}
    results = {}
    for name, window in (("train", training), ("test", test)):
        ratios = window and scorer_for(study, window).ratios(codes)[0]
        results[f"{name}_return_pct"] = 100 * ratios.total_return() if ratios else np.full(len(codes), np.nan)
        results[f"{name}_sharpe"] = ratios.sharpe() if ratios else np.full(len(codes), np.nan)
    for number, generation in enumerate(generations):
        yield {
            "fold": fold + 1,
            "generation": number,
            "individuals": generation.individuals,
            "best_fitness": score if np.isfinite(score := generation.best.score) else np.nan,
            "mean_fitness": generation.mean_fitness,
            "best_tests": generation.best.tests,
            "mean_tests": generation.mean_tests,
            **{name: values[number] for name, values in results.items()},
            "best_rule": texts[generation.best.code],
        }
