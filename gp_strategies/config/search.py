"""The settings of the search, and of its validation."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gp_strategies.config.account import ExitGenes
from gp_strategies.config.values import Count, Length, Names, Number, Section, Share, Split

MAX_INITIAL_DEPTH = 8


class Search(Section):
    """The genetic search."""

    system: Literal["decision-tree", "buy-sell"] = Field(
        "decision-tree", description="decision-tree (one if/else tree) or buy-sell (two and/or/xor trees)."
    )
    pool: Names = Field(
        ("broad",),
        min_length=1,
        description='What rules are built from. "RSI(5)" gives its five levels, "RSI([5, 14]) < [20, 30]" '
        'a grid of four, and "broad" the built-in pool.',
    )
    sides: Literal["long", "short", "both"] = Field("long", description="The sides that rules may take.")
    exits: ExitGenes = Field(
        {}, description='Exits to evolve, as {stop = ["none", "2 ATR(14)"], bars = ["none", 5, 20]}.'
    )
    rules: Count = Field(1, ge=1, le=20, description="The most members of a committee.")
    primitives: Names = Field((), description="Boolean primitives of your own to build conditions with.")
    hold_leaves: bool = Field(True, description="Whether a decision tree may answer HOLD.")
    population: Count = Field(300, ge=2, le=100_000, description="Rules in a generation.")
    generations: Count = Field(8, ge=0, le=10_000, description="Steps after generation 0.")
    start: Literal["full", "ramped", "screened"] = Field(
        "screened",
        description="Generation 0: full random trees, ramped half-and-half, "
        "or screened (the best of all the pool's one-predicate rules, its bands and some pairs).",
    )
    pairs: Count = Field(
        40,
        ge=0,
        le=100_000,
        description=(
            "The most promising pairs of predicates that a screened start of decision trees also tries."
        ),
    )
    start_from: str | None = Field(
        None, description="A rule's text. Generation 0 holds it and its neighbours, as with --from."
    )
    initial_depth: tuple[Count, Count] | None = Field(
        None, description="Least and greatest depth of a random tree. Unset: one level for each indicator."
    )
    max_depth: Count = Field(3, ge=1, le=30, description="A deeper child gives way to its parent.")
    selection: Literal["tournament", "roulette", "nsga2"] = Field(
        "tournament", description="tournament, roulette, or nsga2 (fitness against size)."
    )
    tournament_size: Count = Field(6, ge=1, le=100, description="Rules in a tournament.")
    keep_parents: bool = Field(
        False,
        description="true: children join their parents, and crossover and mutation are probabilities. "
        "false: elite, crossover and mutation are shares of the next generation, and the rest are copies.",
    )
    elite: Share = Field(0.1, description="Share of the best that is copied unchanged.")
    crossover: Share = Field(0.35, description="Crossover rate.")
    mutation: Share = Field(0.55, description="Mutation rate.")
    crossovers: Names = Field(
        ("graft",), min_length=1, description="Drawn evenly: subtree, graft, or your own."
    )
    mutations: Names = Field(
        ("extend", "nudge", "point"),
        min_length=1,
        description="Drawn evenly: subtree, swap, extend, nudge, point, or your own.",
    )
    prune: bool = Field(True, description="Remove predicates that can't change a decision.")
    fitness: str = Field("timing", description="timing, alpha, sharpe, return, sortino, calmar, or your own.")
    size_penalty: Number | None = Field(
        None,
        ge=0,
        description=(
            "Fitness lost for each predicate after the first. Unset: 1 with timing or alpha, else 0."
        ),
    )
    min_trades: Count = Field(0, ge=0, description="A rule with fewer training trades ranks last.")
    hurdle: Number | None = Field(
        None,
        description=(
            "The least fitness that counts as a rule. Unset: with timing or alpha, from 3.5 up by "
            "the size of the pool."
        ),
    )
    winner: Literal["consensus", "fittest"] = Field(
        "consensus",
        description="The rule that a search gives: the fittest, or with timing or alpha the consensus "
        "(the one most like the other good rules).",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.keep_parents and self.elite + self.crossover + self.mutation > 1 + 1e-9:
            raise ValueError("elite, crossover and mutation are shares of a generation, and add up to over 1")
        low, high = self.initial_depth or (0, 0)
        if not 0 <= low <= high <= MAX_INITIAL_DEPTH:
            raise ValueError(f"initial_depth is [least, greatest], each from 0 to {MAX_INITIAL_DEPTH}")
        return self


class Validation(Section):
    """The training and test windows, and the luck test."""

    train: Length | None = Field(
        None,
        description='Training length, in bars or as "4y", "6m", "4w", "30d". Unset: half of the bars.',
    )
    test: Length | None = Field(None, description="Test length. Unset: a fifth of what follows the training.")
    split: Split | None = Field(
        None, description="One holdout instead: the share of bars that trains, or the last training date."
    )
    window: Literal["rolling", "growing"] | None = Field(
        None, description="rolling or growing training windows. Unset: rolling if train or split is set."
    )
    max_years: Count = Field(
        20, ge=0, le=200, description="With no data.start, use at most this many latest years. 0: all."
    )
    shuffles: Count | None = Field(
        None,
        ge=0,
        le=1_000_000,
        description="Most shuffles in the luck test; 0 turns it off. "
        "Unset: 199 (999 for a portfolio), or 40m - 1 for m results.",
    )
    block: Count = Field(1, ge=1, le=1_000_000, description="Bars that stay together in a shuffle.")

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        if self.split and (self.train or self.test):
            raise ValueError("set either split (a holdout) or train and test (a walk-forward)")
        return self
