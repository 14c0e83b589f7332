"""Signs, arithmetic, lags and crossings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Comparison, Crossing, LevelPredicate
from gp_strategies.features.readings import Readings
from gp_strategies.features.values import Arithmetic, Column, Indicator, Lag, OnInput, Rank
from gp_strategies.market.market import Market
from gp_strategies.output.nouns import predicate_clause
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.rules.pool import read_pool
from gp_strategies.storage.formats import oldest_format
from tests.made_up import prices_from

CLOSES = [5, 6, 6, 4, 7, 7, 3]
SIGNS = ["<", "<=", "==", ">=", ">"]


def rule_of(text):
    return parse_rule(f"LONG if {text} else HOLD")


def predicate(text):
    return rule_of(text).args[0]


def answers(text, closes=CLOSES):
    """A character for each bar: 1, 0, or - while undefined."""
    readings, asked = Readings(prices_from(closes, closes), 2), predicate(text)
    defined_from, truth = readings.defined_from(asked), readings.truth(asked)
    assert not truth[:defined_from].any()
    return "-" * defined_from + "".join(map(str, truth[defined_from:].astype(int)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Close >= 6", "0110110"),
        ("6 >= Close", "1111001"),
        ("Close == Close[1]", "-010010"),
        ("Close <= Close[2]", "--01001"),
        ("Close[1][1] == Close[2]", "--11111"),
        ("Close[7] > 0", "-------"),
        ("Close - 1 * 2 > 3", "0110110"),
        ("(Close - 1) * 2 > 10", "0000110"),
        ("-Close < -6", "0000110"),
        ("(Close + Close[1])[1] / 2 == SMA(2)[1]", "--11111"),
        ("1 / (Close - Close[1]) > 0", "-110110"),
        ("1 / (Close - 5) > 0", "-110110"),
        ("1 + 1 == 2", "1111111"),
        ("CROSSES_ABOVE(Close, 5)", "-100100"),
        ("CROSSES_BELOW(Close, 6)", "-001001"),
        ("CROSSES_ABOVE(Close, SMA(2))", "--00100"),
        ("Close - Close[1] is VeryHigh", "---0100"),
    ],
)
def test_known_answers(text, expected):
    assert answers(text) == expected


def test_rounding_decides_nothing():
    closes = [0.1, 0.2, 0.3]
    assert [answers(f"Close[2] + Close[1] {sign} Close", closes)[-1] for sign in SIGNS] == list("01110")
    assert answers("Close[2] + Close[1] - Close == 0", closes) == "--1"
    assert answers("Close - Close[1] == (Close - Close[1])[1]", [5000.01, 5000.02, 5000.03]) == "--1"


NUMBERS = st.sampled_from([0.0, 2.0, -1.0, 0.25, 1e-7, -1e22])
PLAIN = st.sampled_from([Indicator("High"), Indicator("RSI", (5,)), Column('Is it #1 or "NOT"? é\\')])
VALUES = st.recursive(
    PLAIN | st.builds(OnInput, st.just("VIX"), PLAIN),
    lambda inner: (
        st.builds(Arithmetic, inner | NUMBERS, st.sampled_from("+-*/"), inner | NUMBERS)
        | st.builds(Lag, inner, st.integers(1, 3))
        | st.builds(Rank, inner, st.booleans())
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(
    st.builds(Comparison, VALUES | NUMBERS, st.sampled_from(SIGNS), VALUES | NUMBERS)
    | st.builds(Crossing, VALUES | NUMBERS, st.sampled_from("<>"), VALUES | NUMBERS)
    | st.builds(LevelPredicate, VALUES, st.integers(0, 4))
)
def test_printing_then_reading_gives_the_same_predicate(asked):
    assert predicate(str(asked)) == asked
    assert read_pool([str(asked), "Close > 1"]).predicates[0] in (asked, predicate("Close > 1"))
    assert predicate_clause(asked) != predicate_clause(asked, negated=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Close[-1] > Close", "negative lag would look into the future"),
        ("Close[1.5] > Close", "a lag is a whole number"),
        ("Close[10001] > Close", "from 0 to 10,000"),
        ("Close ** 2 > 1", r"only \+, -, \* and /"),
        ("5 is High", "not a number"),
        ("CROSSES_ABOVE(Close)", "with two values"),
        ("CROSSES_ABOV(Close, 1)", "Did you mean CROSSES_ABOVE"),
        ("COLUMN(Sentiment) > 0", "in quotes"),
        ("RANK > 1", r"write it as RANK\(x\)"),
        ("A.B.Close > 1", "expected a value"),
        ("Close" + " + 1" * 31 + " > 0", "deeper than the limit of 30"),
        (" + ".join(["(Close + 1 + 1 + 1 + 1 + 1)"] * 10) + " > 0", "100 parts"),
        ("Close" + " + 1" * 20_000 + " > 0", "nested too deeply|deeper than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_refused_with_its_cause(text, cause):
    with pytest.raises(gps.InputError, match=cause):
        predicate(text)
    if "RANK" not in text:
        with pytest.raises(gps.InputError):
            read_pool([text])


def test_a_list_may_stand_anywhere_in_a_pool_entry():
    pool = read_pool(
        ["Close > HIGHEST([20, 55])[1]", "CROSSES_BELOW(Close[[0, 2]], -[1] * VIX.SMA([3]))", "High - Low"]
    )
    assert list(map(str, pool.predicates[:5])) == [
        "Close > HIGHEST(20)[1]",
        "Close > HIGHEST(55)[1]",
        "CROSSES_BELOW(Close, -1 * VIX.SMA(3))",
        "CROSSES_BELOW(Close[2], -1 * VIX.SMA(3))",
        "High - Low is VeryLow",
    ]
    assert pool.neighbours[:4] == [[1], [0], [3], [2]]


def test_what_pruning_infers_is_true_on_every_bar():
    forms = ["Close {} [4, 6, 6.000000000005]", "[5, 6] {} Close", "Close {} Close[1]", "Close[1] {} Close"]
    pool = read_pool(
        [form.format(sign) for form in forms for sign in SIGNS] + ["CROSSES_ABOVE(Close, [4, 6])"]
    )
    closes = np.random.default_rng(0).choice([3, 4, 4.5, 5, 5.5, 6, 6.000000000005, 6.00000000001, 7], 300)
    readings = Readings(prices_from(closes, closes), 2)
    truths = np.array([readings.truth(each)[1:] for each in pool.predicates])
    for question in set(pool.logic["question"]):
        own = pool.logic["question"] == question
        for bar in truths[own].T:
            possible = np.where(bar, pool.logic["true_for"][own], ~pool.logic["true_for"][own])
            assert np.bitwise_and.reduce(possible & pool.logic["answers"][own])
    at_least, below = (pool.logic[pool.predicates.index(predicate(f"Close {s} 4"))] for s in (">=", "<"))
    assert at_least["true_for"] ^ below["true_for"] == below["answers"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Close > HIGHEST(20)[1]", "the close is above the 20-bar high of the bar before"),
        ("WEEKDAY == 1", "it is a Monday"),
        ("CROSSES_BELOW(VIX.Close, 20)", "VIX's close crosses below 20"),
        ("(High - Low) / Close <= 0.01", "(the high minus the low) divided by the close is at most 0.01"),
    ],
)
def test_plain_words(text, words):
    assert predicate_clause(predicate(text)) == words


def test_only_the_wider_language_needs_format_2():
    assert oldest_format({}, [rule_of("Close > SMA(5) or ATR(3) is Low")]) == 1
    for text in ("Close >= 1", "Open > 1", "Close[1] is Low", "2 * Close > 1", "CROSSES_ABOVE(Close, 1)"):
        assert oldest_format({}, [rule_of(text)]) == 2


def test_an_answer_is_explained_by_its_values():
    features = Features(Market((prices_from(CLOSES, CLOSES),)), 2)
    assert features.explain(predicate("Close[1] >= 7"), 0) == "Close[1] >= 7: yes (Close[1] = 7)"
    assert features.explain(predicate("Close is Low"), 0) == "Close is Low: no (Close = 3, VeryLow)"
