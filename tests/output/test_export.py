"""The choice of target, the pictures and the plain words."""

import itertools
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import example as also
from hypothesis import given, settings

from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN, INDICATORS
from gp_strategies.output.export import export
from gp_strategies.output.export.layout import lay_out
from gp_strategies.output.export.svg import draw
from gp_strategies.output.outline import outline
from gp_strategies.output.words import in_words
from gp_strategies.rules.parsing import from_text, parse_rule
from gp_strategies.rules.strategy import Strategy
from tests.made_up import pair_of, rules
from tests.output.exporting import COMMITTEE, HOSTILE_ON_ONE_LINE, RECORD, example, strategy_of

PROGRAMS = ["python", "pine", "freqtrade"]
TREE = parse_rule("(HOLD if ATR(14) is High else LONG) if RSI(5) < 30 else CLOSE_LONG")
PAIR = pair_of("xor(GAP > 0.5, Close > SMA(5)) and ROC(2) < -1", "not (BODY > 0 or not OBV is VeryLow)")
CHAIN = parse_rule("".join(f"LONG if RSI({n}) is Low else " for n in range(2, 32)) + "HOLD")
FOUR_SIDED = from_text(
    {"buy": "GAP > 0", "sell": "BODY <= 0", "short": "DAY == 1", "cover": "Low[1] > Close"}
)
MEMBERS = strategy_of(COMMITTEE).rule


def full_tree(depth):
    return f"({full_tree(depth - 1)}) if RSI(5) is Low else {full_tree(depth - 1)}" if depth else "CLOSE_LONG"


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def labels(part):
    return [part.label, *(word for edge, below in part.branches for word in (edge, *labels(below)))]


def words_of(lines):
    return sorted(" ".join(lines).split())


def as_svg(saved, to):
    if to == "svg":
        return export(saved, to)
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    return subprocess.check_output(["dot", "-Tsvg"], input=export(saved, to), encoding="utf-8")


@pytest.fixture
def own_rule(monkeypatch):

    @INDICATORS.add
    def Spread(bars, n):
        return (bars.High - bars.Low).rolling(n).mean()

    return parse_rule("LONG if Spread(3) > 1 else HOLD")


def test_an_unknown_target_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="Did you mean python"):
        export(Strategy(TREE), "pyton")


@pytest.mark.parametrize("to", PROGRAMS)
def test_a_users_indicator_is_refused_by_name(own_rule, to):
    with pytest.raises(InputError, match="your own Spread"):
        export(Strategy(own_rule), to)


def test_a_users_indicator_is_drawn_and_worded_by_name(own_rule):
    assert "Spread(3) > 1?" in texts(draw(own_rule))
    assert in_words(own_rule)[0] == "If Spread(3) is above 1, be long."


@pytest.mark.parametrize("to", ["dot", "svg"])
@pytest.mark.parametrize(
    "rule", [TREE, PAIR, CHAIN, FOUR_SIDED, MEMBERS], ids=["tree", "pair", "chain", "four", "committee"]
)
def test_a_picture_shows_every_label(rule, to):
    shown = [text for text in texts(as_svg(Strategy(rule), to)) if text != "Trading rule"]
    assert words_of(shown) == words_of(labels(outline(rule)))


@pytest.mark.parametrize("to", ["dot", "svg"])
def test_users_text_stays_text_in_a_picture(to):
    shown = " ".join(texts(as_svg(Strategy(TREE, record=RECORD), to)))
    assert shown.count(HOSTILE_ON_ONE_LINE) == 4


@pytest.mark.parametrize("to", ["dot", "svg"])
def test_a_pictures_caption_has_the_exits(to):
    saved = Strategy(TREE, {"exits": {"stop": "2 ATR(14)", "bars": 5, "daily": True}})
    assert "Exits: stop 2 ATR(14), bars 5, daily" in texts(as_svg(saved, to))


@pytest.mark.parametrize("stand_in", ["LONG", "FLAT"])
def test_no_rule_found_never_trades_and_says_so(stand_in):
    saved = Strategy(parse_rule(stand_in), record={"found_rule": False})
    for to in PROGRAMS:
        said, _, code = export(saved, to).partition("never enters a position")
        assert "No rule found" in said and code.endswith(
            export(Strategy(parse_rule("HOLD")), to).partition("rule: HOLD")[2]
        )
    assert "No rule found" in export(saved, "svg") and "No rule found" in export(saved, "dot")


def test_a_drawing_has_a_view_box_and_nothing_that_reaches_the_rest_of_a_page():
    root = ElementTree.fromstring(draw(PAIR))
    assert root.get("viewBox") == f"0 0 {root.get('width')} {root.get('height')}"
    assert {part.tag.partition("}")[2] for part in root.iter()} == {"svg", "g", "rect", "polyline", "text"}
    assert not any({"id", "class"} & set(part.attrib) for part in root.iter())


@settings(max_examples=60)
@given(rules(both_sides=True))
@also(FOUR_SIDED)
@also(MEMBERS)
@also(CHAIN)
@also(parse_rule(full_tree(5)))
@also(pair_of(*[" or ".join(["xor(RSI(5) is Low, not MACD(12, 26) > MACD_SIGNAL(12, 26, 9))"] * 8)] * 2))
def test_boxes_fit_a_page_and_do_not_overlap(rule):
    drawing = lay_out(outline(rule))
    assert drawing.width <= 900
    assert min(min(box.x, box.y) for box in drawing.boxes) >= 0
    for a, b in itertools.combinations(drawing.boxes, 2):
        assert a.right <= b.x or b.right <= a.x or a.bottom <= b.y or b.bottom <= a.y


def test_a_tree_in_words():
    assert in_words(TREE) == [
        "If the 5-bar relative strength index is below 30 and the 14-bar average true range is in the "
        "second-highest fifth of its recent range, keep the position as it is.",
        "Otherwise, if the 5-bar relative strength index is below 30, be long.",
        "Otherwise, be in cash.",
    ]
    assert in_words(parse_rule("LONG")) == ["Buy and hold."]
    assert in_words(parse_rule("HOLD")) == ["Never enter."]


def test_a_pair_in_words():
    assert in_words(PAIR) == [
        "Buy when (either the opening gap in percent is above 0.5 or the close is above the 5-bar average "
        "close, but not both) and the 2-bar change in percent is below -1.",
        "Sell when it is not true that (the change from open to close in percent is above 0 or on-balance "
        "volume is not in the bottom fifth of its recent range).",
        "If both or neither apply, keep the position as it is.",
    ]


@pytest.mark.parametrize("name", BUILTIN)
def test_an_indicators_words_give_all_its_periods(name):
    indicator = example(name, (17, 29, 43))
    sentence = in_words(parse_rule(f"LONG if {indicator} is Low else HOLD"))[0]
    assert "{" not in sentence and all(str(period) in sentence for period in indicator.parameters)


@pytest.mark.parametrize("to", PROGRAMS)
@pytest.mark.parametrize(
    ("record", "adjust", "words"),
    [
        ({"adjusted": True}, True, "adjusted for"),
        ({"adjusted": False}, True, "taken as they were"),
        ({}, False, "taken as they were"),
        ({}, True, "the rule file doesn't say"),
    ],
)
def test_the_heading_calls_prices_adjusted_only_if_they_were(to, record, adjust, words):
    saved = Strategy(parse_rule("LONG"), {"data": {"adjust": adjust}}, record)
    assert f"Prices: {words}" in export(saved, to)
