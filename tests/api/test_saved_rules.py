"""What a saved rule remembers of its training, and how `signal` and `backtest` heed it."""

from dataclasses import replace

import pytest

import gp_strategies as gps
from tests.made_up import SMALL, bouncing_bars, random_bars

BARS = bouncing_bars(600)
TRAINING = SMALL | {"validation.shuffles": 19, "data.end": "2002-12-31"}


@pytest.fixture(scope="module")
def found():
    return gps.evolve({"ABC": BARS}, settings=TRAINING, jobs=1)


@pytest.mark.parametrize("position", ["long", "flat", None])
def test_a_run_that_found_no_rule_gives_no_order(position, tmp_path):
    result = gps.evolve(BARS, settings=SMALL | {"search.hurdle": 99, "validation.shuffles": 0})
    result.strategy.save(file := tmp_path / "rule.toml")
    file.write_text(file.read_text().replace("found_rule = false", ""))  # as the first release saved it
    for strategy in (result.strategy, file):
        signal = gps.signal(strategy, BARS, position=position)
        assert (signal.action, "found no rule" in signal.why) == ("HOLD", True)
    assert [signal.abstains for signal in result.signals] == [True]
    assert gps.signal("LONG", BARS, position="flat").action == "BUY"


def test_a_verdict_is_quoted_only_for_its_own_symbol(found):
    assert gps.signal(found.strategy, {"abc": BARS}).verdict == found.verdict is not None
    other = gps.signal(found.strategy, {"XYZ": BARS})
    assert (other.verdict, other.verdict_text) == (
        None,
        "This rule was tested against luck on ABC, not on XYZ.",
    )


@pytest.mark.parametrize(("freq", "size"), [("5min", "5-minute"), ("4h", "4-hour"), ("W", "weekly")])
def test_another_bar_size_is_refused_unless_the_user_insists(found, freq, size):
    other = {"ABC": random_bars(300, freq=freq)}
    for use in (gps.signal, gps.backtest):
        with pytest.raises(gps.InputError, match=f"trained on daily bars, and ABC has {size} bars"):
            use(found.strategy, other)
    assert gps.signal(found.strategy, other, any_bar_size=True).verdict is None
    assert gps.backtest(found.strategy, other, any_bar_size=True).strategy.trades > 0


def test_training_dates_alone_tell_daily_bars_from_intraday_ones():
    strategy = replace(
        gps.Strategy.parse("HOLD"), record={"trained_from": "2001-01-01", "trained_to": "2002-01-01"}
    )
    with pytest.raises(gps.InputError, match="daily or longer"):
        gps.signal(strategy, random_bars(50, freq="h"))


def test_a_backtest_shows_the_later_dates_first_and_apart(found, tmp_path):
    result = gps.backtest(found.strategy, BARS)
    later, training, earlier = result.periods
    assert training.strategy == found.latest.train
    assert later.strategy == gps.backtest(found.strategy, BARS, start=found.latest.train.end).strategy
    assert earlier.strategy.end == training.strategy.start
    for text in (str(result), result.report(tmp_path / "page.html").read_text("utf-8")):
        assert text.index("After training: ") < text.index("Training: ")
    assert gps.backtest("LONG", BARS).periods == []


def test_a_saved_rule_reads_the_columns_that_it_was_trained_on(tmp_path):
    file = tmp_path / "TWO.csv"
    BARS[["Close"]].assign(Settle=random_bars(600, 5).Close).to_csv(file, date_format="%d/%m/%Y")
    reading = {"data.columns.close": "Settle", "data.date_format": "%d/%m/%Y"}
    result = gps.evolve(file, "buy-sell", settings=SMALL | reading, out=tmp_path / "run")
    assert gps.backtest(tmp_path / "run", file).periods[0].strategy == result.latest.train


@pytest.mark.parametrize("words", [["backtest", "LONG"], ["signal", "LONG"], ["inspect"]])
def test_a_setting_that_the_command_does_not_use_is_named(command, words):
    BARS.to_csv("ABC.csv")
    done = command(*words, "ABC.csv", "--set", "validation.shuffles=199", "--set", "data.adjust=false")
    assert done.status == 0
    assert "--set validation.shuffles has no effect" in done.err
    assert "--set data.adjust" not in done.err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('rule = "', 'rule = "FLAT if Close < 1 else '),
        ("window = 20", "window = 21"),
        ("[record]", '[exits]\nstop = "2%"\n[record]'),
        ("[record]", "[sizing]\nsize = 0.5\n[record]"),
    ],
)
def test_an_edited_rule_file_does_not_quote_the_old_verdict(found, tmp_path, old, new):
    found.strategy.save(file := tmp_path / "rule.toml")
    file.write_text("# A comment changes nothing.\n" + file.read_text())
    assert gps.signal(file, {"ABC": BARS}).verdict == found.verdict is not None
    file.write_text(file.read_text().replace(old, new))
    edited = gps.signal(file, {"ABC": BARS})
    assert (edited.verdict, edited.verdict_text.endswith("were changed.")) == (None, True)


def test_a_rank_gives_no_signal_alone_and_its_printed_text_keeps_it_together():
    rule, prices = (
        "LONG if RANK(ROC(5)) == 1 else FLAT",
        {name: random_bars(99, n) for n, name in enumerate("AB")},
    )
    with pytest.raises(gps.InputError, match="alone each would be first"):
        gps.signal(rule, prices["A"])
    assert "sizing.together = true" in str(gps.backtest(rule, prices, together=True))
