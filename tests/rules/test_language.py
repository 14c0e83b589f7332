"""Rule text, rule files, levels and pools."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.features.predicates import LEVELS
from gp_strategies.features.readings import Readings, levels
from gp_strategies.rules.language import as_text
from gp_strategies.rules.opcodes import Codebook
from gp_strategies.rules.parsing import from_text, parse_rule
from gp_strategies.rules.pool import read_pool
from tests.made_up import pair_of, prices_from, rules

TEXT = "LONG if RSI(5) is VeryLow and not Close > SMA(50) else CLOSE_LONG"


@settings(max_examples=200)
@given(rules())
def test_printing_then_reading_gives_the_same_rule(rule):
    assert from_text(as_text(rule)) == rule
    assert (codebook := Codebook.of(rule)).decode(codebook.encode(rule)) == rule


@pytest.mark.parametrize("typed", [TEXT.lower(), TEXT.upper(), f"\n  {TEXT.replace(' ', chr(10))}\t"])
def test_letter_case_and_line_breaks_do_not_matter(typed):
    assert str(parse_rule(typed)) == TEXT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("LONG if RSJ(5) is Low else HOLD", "character 9 .*Did you mean RSI"),
        ("LONG if RSI(5) is Lo else HOLD", "character 19 .*Did you mean Low"),
        ("BUY if RSI(5) is Low else HOLD", "Unknown action"),
        ("LONG if RSI(0) > 1 else HOLD", "from 1 to 10,000"),
        ("LONG if RSI(2.5) > 1 else HOLD", "whole number"),
        ("LONG if RSI(10001) > 1 else HOLD", "from 1 to 10,000"),
        ("LONG if RSI > 1 else HOLD", r"write it as RSI\(n\)"),
        ("LONG if RSI(5) != 1 else HOLD", "one of <, <="),
        ("LONG if 1 < RSI(5) < 9 else HOLD", "one of <, <="),
        ("LONG if RSI(5) > 1e999 else HOLD", "finite number"),
        ("LONG if RSI(5) else HOLD", "expected a predicate"),
        ("LONG if open('x', 'w') > 1 else HOLD", "expected a finite number"),
        ("LONG if Close.__class__ > 1 else HOLD", "Unknown indicator"),
        ("LONG # unless\n if Close > 1 else HOLD", "comment"),
        ("(" * 10_000 + "LONG" + ")" * 10_000, "nested"),
        ("LONG if " + "not " * 150 + "True else HOLD", "deeper than the limit"),
        ("LONG if " + "not " * 20_000 + "True else HOLD", "nested too deeply"),
        ("LONG if " + " or ".join(["Close > 1"] * 2_001) + " else HOLD", "2,000 nodes"),
        ("LONG if " + " or ".join(f"CCI({9_999 - n}) > 0" for n in range(11)) + " else HOLD", "100,000 bars"),
        ("LONG" + " " * 100_000, "100,000 characters"),
        ("", "character 1"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_text_is_refused_with_its_place_and_cause(text, cause):
    with pytest.raises(gps.InputError, match=cause):
        parse_rule(text)


WORDS = "LONG HOLD if else and or not xor( RSI( Close SMA(5) is Low"
WORDS += " < > <= == + * / VIX. RANK( COLUMN( CROSSES_ABOVE( ( ) , - 1 0.5 1e400 True [ ] 'a' é \0 \\ lambda:"


@settings(max_examples=600)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(max_size=20))
def test_any_text_gives_a_rule_or_our_own_error(text):
    for read in (parse_rule, lambda side: pair_of(side, "True")):
        with contextlib.suppress(gps.InputError):
            rule = read(text)
            assert from_text(as_text(rule)) == rule
    with contextlib.suppress(gps.InputError):
        assert read_pool([text]).predicates


def test_a_tie_is_neither_above_nor_below():
    readings = Readings(prices_from([5, 5], [5, 5]), 1)
    assert not any(
        readings.truth(test).any()
        for test in read_pool(["Close > 5", "Close < 5", "Close > SMA(1)"]).predicates
    )


@pytest.mark.parametrize(
    ("previous", "value", "level"),
    [
        *(((0, 50), *case) for case in zip([-1, 0, 9.99, 10, 25, 40, 50, 51], [0, 0, 0, 1, 2, 4, 4, 4])),
        *(((7, 7), *case) for case in [(6, 0), (7, 2), (8, 4)]),
    ],
)
def test_levels_cut_the_previous_range_in_five(previous, value, level):
    found = levels(np.array([*previous, value], float), 2)
    assert found.tolist() == [-1, -1, level], LEVELS[level]


def test_a_pool_expands_lists_and_levels_and_knows_neighbours():
    pool = read_pool(["RSI([5, 14]) < [20, 30]", "ATR(14)", "SMA([5, 20]) > SMA(20)", "RSI(5) < 20"])
    assert list(map(str, pool.predicates[:4])) == [
        "RSI(5) < 20",
        "RSI(14) < 20",
        "RSI(5) < 30",
        "RSI(14) < 30",
    ]
    assert list(map(str, pool.predicates[4:])) == [
        *(f"ATR(14) is {level}" for level in LEVELS),
        "SMA(5) > SMA(20)",
    ]
    assert [sorted(pool.neighbours[test]) for test in (0, 6, 9)] == [[1, 2], [5, 7], []]


@pytest.mark.parametrize(
    ("entries", "limit"),
    [
        (["MACD_SIGNAL({0}, {0}, {0}) > 0".format(list(range(1, 40)))], "20,000 predicates"),
        ([f"SMA({list(range(1, 5_000))})"], "20,000 predicates"),
        ([f"SMA({[5] * 30}) > SMA({[5] * 30})"] * 1_000, "20,000 predicates"),
        ([f"AROON({list(range(9_000, 9_012))}) > 0"], "100,000 bars"),
    ],
    ids=["grid", "levels", "repeats", "periods"],
)
def test_a_pool_past_a_limit_is_refused(entries, limit):
    with pytest.raises(gps.InputError, match=f"search.pool .*limit of {limit}"):
        read_pool(entries)


def test_an_indicator_counts_once_toward_the_limit_on_periods():
    assert (
        len(read_pool([f"CCI(9999) > {list(range(50))}", f"SMA({list(range(9_000, 9_050))}) > 0"]).predicates)
        == 100
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_rule_file_reads_as_editors_save_it(tmp_path, encoding):
    text = f'# Règle préférée\n\nformat = 1\nrule = """\n{TEXT}\n"""\n[trading]\nfee = 0.001\n'
    (path := tmp_path / "rule.toml").write_text(text, encoding, newline="\r\n")
    strategy = gps.Strategy.load(path)
    assert (str(strategy), strategy.settings.trading.fee) == (TEXT, 0.001)
    strategy.save(path)
    assert gps.Strategy.load(path) == strategy


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('rule = "LONG"', "no format"),
        ('format = 3\nrule = "LONG"', "format 3"),
        ('format = 1\nbuy = "True"', "both `buy` and `sell`"),
        ('format = 1\nRule = "LONG"', "Did you mean rule"),
        ('format = 1\nrule = "LONG"\ntrading = 1', "must be a table"),
        ('format = 1\nrule = "LONG"\n[trading]\nfees = 0', "Did you mean trading.fee"),
        ("format = 1\nrule = LONG", "not valid TOML"),
        ("a." * 20_000 + "a = 1", "16 levels"),
        ("[trading" + """ . "a\\"" . 'b'""" * 2_000 + "]", "16 levels"),
        ("trading = " + "{a.a.a.a.a.a.a.a = " * 200 + "1" + "}" * 200, "16 levels"),
        ("rule = " + "[" * 5_000, "16 levels"),
        ("".join(f"data.columns.a{n} = 1\n" for n in range(10_001)), "10,000 keys"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_rule_file_names_itself_and_the_cause(tmp_path, content, cause):
    (path := tmp_path / "rule.toml").write_text(content)
    with pytest.raises(gps.InputError, match=f"rule.toml.*{cause}"):
        gps.Strategy.load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_may_stand_anywhere_in_a_comment(tmp_path, encoding):
    for place in range(100):
        (path := tmp_path / "rule.toml").write_text(f'#{"x" * place}é €\nformat = 1\nrule = "LONG"', encoding)
        assert str(gps.Strategy.load(path)) == "LONG"


@pytest.mark.parametrize("word", ["é", "Börse", "€", "日期", "📈"])
def test_utf_8_is_read_as_it_is_written(tmp_path, word):
    for place in range(100):
        text = f'format = 1\nrule = "LONG"\nrecord.symbol = "{"x" * place}{word}"'
        (path := tmp_path / "rule.toml").write_text(text, "utf-8")
        assert gps.Strategy.load(path).record["symbol"] == "x" * place + word
