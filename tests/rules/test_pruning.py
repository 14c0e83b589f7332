"""Pruning keeps every decision, never grows a tree, and changes nothing the second time."""

import itertools
import random

import numpy as np
import pytest
from deap import gp

import gp_strategies as gps
from gp_strategies.config import Search, load_settings
from gp_strategies.features.bits import pack, unpack
from gp_strategies.features.predicates import LevelPredicate
from gp_strategies.features.values import Indicator
from gp_strategies.rules.deciding import Decider
from gp_strategies.rules.language import predicates_in
from gp_strategies.rules.nodes import PLANES
from gp_strategies.rules.opcodes import OPCODE
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.rules.pool import read_pool
from gp_strategies.search.generating import random_trees
from gp_strategies.search.primitive_sets import primitive_set
from gp_strategies.search.trees import Pruner, Tree
from tests.made_up import pair_of

POOLS = {
    "levels": load_settings("level-tree").search.pool,
    "leaves": load_settings("buy-sell").search.pool,
    "thresholds": (
        "RSI(5) > [30, 50, 70]",
        "RSI(5) < [30, 50]",
        "50 < RSI(5)",
        "Close > SMA(5)",
        "SMA(5) > Close",
        "ATR(3)",
    ),
}


def every_combination(tests):
    """Each test's answers over all levels, and all values on and between the thresholds."""
    axes = {}
    for test in tests:
        if isinstance(test, LevelPredicate):
            axes[test.value, "level"] = range(5)
            continue
        numbers = [side for side in (test.left, test.right) if not isinstance(side, Indicator)]
        if numbers:
            axes.setdefault(test.indicators[0], set()).update(numbers[0] + step for step in (-1, 0, 1))
        else:
            one, other = sorted(test.indicators, key=str)
            axes |= {one: [-1, 0, 1], other: [0]}
    values = dict(zip(axes, np.array(list(itertools.product(*axes.values()))).T))

    def answers(test):
        if isinstance(test, LevelPredicate):
            return values[test.value, "level"] == test.level
        left, right = (values.get(side, side) for side in (test.left, test.right))
        return left > right if test.sign == ">" else left < right

    return list(map(answers, tests))


def two_of(a, b, c):
    return a + b + c >= 2


def implies(a, b):
    return b or not a


def odd_one_out(a, b, c, d):
    return a if d else b != c


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("gates", [(), (two_of, implies, odd_one_out)])
@pytest.mark.parametrize("kind", [{"system": "buy-sell"}, {"hold_leaves": True}, {"hold_leaves": False}])
def test_pruning_and_the_kernel_agree_with_deaps_compile_on_every_combination_of_inputs(kind, gates, pool):
    search = Search(
        **kind, primitives=[gps.primitive(gate).__name__ for gate in gates], initial_depth=(0, 4), max_depth=4
    )
    pset = primitive_set(read_pool(POOLS[pool]), search)
    inputs = every_combination(pset.pool.predicates)
    decider, prune = Decider(pset.codebook, pack(np.array(inputs)[:, None])), Pruner(pset)
    random.seed(0)
    trees = random_trees(pset, search, 120) + [gp.genHalfAndHalf(pset, 0, 4) for _ in range(80)]
    results = prune(trees)

    def compiled(tree):
        return np.broadcast_to(gp.compile(Tree(tree), pset)(*inputs), inputs[0].shape)

    def in_the_kernel(tree):
        planes = unpack(decider.decide(pset.encode([tree]).opcodes.tobytes())[:, 0], len(inputs[0]))
        return 2 ** np.arange(PLANES) @ planes

    for tree, result in zip(trees, results, strict=True):
        expected = compiled(tree)
        assert all(
            np.array_equal(found, expected)
            for found in (compiled(result), in_the_kernel(tree), in_the_kernel(result))
        )
        assert len(result) <= len(tree)
    assert prune(results) == results
    assert sum(map(len, results)) < 0.98 * sum(map(len, trees))


def prune_text(system, rule):
    pool = read_pool(list(map(str, predicates_in(rule))))
    pset = primitive_set(pool, Search(system=system, primitives=[gps.primitive(two_of).__name__]))
    return pset.rule(Pruner(pset)([pset.node_array[np.frombuffer(pset.codebook.encode(rule), OPCODE)]])[0])


A, B, C = "Close > 1", "ROC(1) > 0", "GAP > 0"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{A} and {A}", A),
        (f"xor({A}, {A})", "False"),
        (f"xor({A} or {B}, {A} or {B}) or {C}", C),
        (f"{A} and ({A} or {B})", A),
        (f"({B} and {A}) or {A}", A),
        (f"xor({A}, {B}) or (xor({A}, {B}) and {C})", f"xor({A}, {B})"),
        (f"({A} and {B}) and ({C} and {A})", f"{A} and {B} and {C}"),
        ("RSI(14) > 70 and RSI(14) < 30", "False"),
        ("RSI(14) > 70 and RSI(14) > 50", "RSI(14) > 70"),
        ("RSI(14) > 70 or RSI(14) > 50", "RSI(14) > 50"),
        ("RSI(14) < 70 or RSI(14) > 50", "True"),
        ("SMA(5) > SMA(20) and SMA(5) < SMA(20)", "False"),
        (f"two_of({A}, {B}, {A})", A),
        (f"two_of({A}, True, False)", A),
        (f"{C} and two_of({A}, {C}, {B})", f"{C} and two_of({A}, True, {B})"),
        # They can tie, so this is not always true.
        ("SMA(5) > SMA(20) or SMA(5) < SMA(20)", "SMA(5) > SMA(20) or SMA(5) < SMA(20)"),
    ],
)
def test_boolean_simplifications(before, after):
    gps.primitive(two_of)
    assert str(prune_text("buy-sell", pair_of(before, "True")).args[0]) == after


RULED_OUT = "".join(f"HOLD if RSI(5) is {level} else " for level in ("VeryLow", "Low", "Medium", "High"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(HOLD if RSI(5) is Low else LONG) if RSI(5) is High else HOLD", "LONG if RSI(5) is High else HOLD"),
        (
            "LONG if RSI(5) is Low else CLOSE_LONG if RSI(5) is Low else HOLD",
            "LONG if RSI(5) is Low else HOLD",
        ),
        (f"LONG if not {A} else HOLD if {B} else LONG", f"(HOLD if {B} else LONG) if {A} else LONG"),
        (f"LONG if not not {A} else HOLD", f"LONG if {A} else HOLD"),
        (f"{RULED_OUT}LONG if RSI(5) is VeryHigh else CLOSE_LONG", f"{RULED_OUT}LONG"),
        (f"(LONG if {A} else HOLD) if {B} else LONG if {A} else HOLD", f"LONG if {A} else HOLD"),
    ],
)
def test_settled_and_pointless_tests_go(before, after):
    assert str(prune_text("decision-tree", parse_rule(before))) == after
