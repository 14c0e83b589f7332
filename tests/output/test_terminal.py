import re
import tomllib

import pytest
from rich.console import Console

import gp_strategies as gps
from gp_strategies.config import load_settings
from gp_strategies.output import advice, sentences, terminal
from gp_strategies.trading.signals import Signal
from tests.made_up import random_prices
from tests.output.reported import QUICK, panel, portfolio, two_sided_backtest, with_edge

LONG_NAME = 'COLUMN("news # of the  day") > 0 and COLUMN("it\'s \\"so\\"") < 1'


def printed(view, width=110):
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(view)
    return capture.get()


def said(view):
    return " ".join(printed(view).split())


def signal(symbol="X", position="LONG", action="HOLD", **fields):
    return Signal(symbol=symbol, time="2024-05-06", position=position, action=action, why="So.", **fields)


@pytest.mark.parametrize("width", [50, 80, 300])
@pytest.mark.parametrize(
    "text",
    [
        f"LONG if {LONG_NAME} and {LONG_NAME} else SHORT",
        f"buy: {LONG_NAME}; sell: RSI(14) > 70; short: RSI(2) > 90; cover: RSI(2) < 50",
        f"LONG if {LONG_NAME} else FLAT | buy: RSI(2) < 5; sell: RSI(2) > 50 | SHORT",
    ],
)
def test_the_text_below_a_rule_is_accepted_back(text, width):
    rule = gps.Strategy.parse(text).rule
    changes = {"sizing.volatility": 0.15, "levels.window": 60, "data.inputs.VIX": "my vix.csv"}
    settings = load_settings(changes=changes | {"exits": {"stop": "2%", "bars": 5, "daily": True}})
    shown = printed(terminal.rule(rule, settings, settings.exits.given), width)
    toml = shown[re.search(r"^(rules?|buy) = ", shown, re.MULTILINE).start() :]
    assert tomllib.loads(toml)["exits"] == {"stop": "2%", "bars": 5, "daily": True}
    again = gps.Strategy.parse(toml)
    assert (again.rule, again.settings) == (rule, settings)


def test_a_backtest_shows_its_exits_sizing_costs_and_each_trades_side_and_end():
    result = two_sided_backtest(**{"sizing.size": 0.5})
    text = said(terminal.backtest(result))
    for phrase in ("Stop out 2%", 'exits.target = "4%"', "Trade with 50% of the equity", "sizing.size = 0.5"):
        assert phrase in text
    assert f"Costs paid: {result.trades['fees'].sum():,.2f}" in text
    assert f"beta {result.strategy.beta:.2f}" in text
    latest = result.trades.tail(10).dropna()
    assert set(latest["side"]) == {"long", "short"}
    for trade in latest.itertuples():
        end = re.escape(f"{trade.reason} {trade.fees:.2f} {trade.pnl:+.2f} {trade.return_pct:+.2f}%")
        assert re.search(rf"{trade.side} {trade.entry_time:%Y-%m-%d} \S+ \S+ \S+ {end}", text)


def test_a_portfolio_comes_first_with_only_its_largest_contributors():
    result = portfolio()
    text = said(terminal.outcome(result))
    assert text.index("Out of sample") < text.index("Largest contributors") < text.index("The book")
    shown, rest = result.contributions[:10], result.contributions[10:]
    for one in shown:
        assert f"{one.start} {one.end} {one.trades} {one.pnl:+,.2f}" in text
    assert f"The other 4 {sum(one.trades for one in rest)} {sum(one.pnl for one in rest):+,.2f}" in text
    assert "random flips" in text and "shuffled" not in text
    assert text.count("open after") == 1 and 'exits.stop = "9%"' in text


def test_a_book_is_one_table_with_each_warning_and_the_verdict_once():
    held = {"S001": -3, "S002": 1, "cash": 50_000}
    book = gps.book("LONG if RANK(ROC(5)) <= 3 else FLAT", panel(), holdings=held)
    text = said(terminal.book(book))
    assert text.count("Update the prices") == text.count("not been tested against luck") == 1
    assert "3 long, 11 flat" in text
    for one in book:
        if one.shares_to_trade:
            assert re.search(rf"{re.escape(one.symbol)} {one.position.lower()} [-\d.% ]+ {one.action}", text)
        else:
            assert one.symbol not in text


def test_a_resizing_is_an_order_and_empty_columns_are_left_out():
    changes = {"A": ("LONG", 9, 1), "B": ("LONG", 9, -1), "C": ("SHORT", -9, -1.5), "D": ("SHORT", -9, 0)}
    book = [
        signal(name, side, weight=held / 90, shares_held=held, shares_to_trade=change)
        for name, (side, held, change) in changes.items()
    ]
    assert advice.book(book).rows == [
        ("A", "long", "10.0%", "9", "BUY more", "1"),
        ("B", "long", "10.0%", "9", "SELL some", "1"),
        ("C", "short", "-10.0%", "-9", "SHORT more", "1.5"),
        ("D", "short", "-10.0%", "-9", "", ""),
    ]
    assert advice.book_headline(book).endswith("2 long, 2 short; 3 orders.")


def test_a_signal_says_what_to_do_either_way_and_where_its_stop_and_target_lie():
    new = signal(
        "X", "SHORT", "SHORT", weight=-0.4, stop="2%", stop_distance=2, target="4%", target_distance=4
    )
    assert advice.details(new) == [
        "If you are short already, stay short. If you are not, go short.",
        "Weight: 40% of the equity, short.",
        "Stop: 2% above the entry's open, which is about 2 in price.",
        "Target: 4% below the entry's open, which is about 4 in price.",
    ]
    text = said(terminal.signal(signal(weight=1, stop=0.0000125, stop_distance=0.000001)))
    assert "no order (stay long)" in text and "If you are not, buy." in text
    assert "Stop: at 0.0000125, which is 0.000001 from the last close." in text
    assert advice.details(signal(abstains=True)) == []


@pytest.mark.parametrize(("sides", "stand_in"), [("long", "buy-and-hold stood in"), ("both", "stayed flat")])
def test_windows_without_a_rule_say_what_stood_in(sides, stand_in):
    result = with_edge()
    folds = [result.folds[0].model_copy(update={"holds": True}), *result.folds[1:]]
    changed = {"folds": folds, "settings": result.settings.updated({"search.sides": sides})}
    assert stand_in in str(result.model_copy(update=changed)).replace("\n", " ")


def test_a_score_has_a_meaning():
    result = gps.evolve(random_prices(700), settings=QUICK, jobs=1)
    assert result.latest.holds
    why = sentences.why_no_rule(result)
    assert f"scored {result.latest.best.fitness:.2f}" in why and f"needs {result.hurdle:g}" in why
    assert "standard errors" in why and "pure noise" in why
    own = result.settings.updated({"search.hurdle": 2, "search.fitness": "sharpe"})
    why = sentences.why_no_rule(result.model_copy(update={"settings": own}))
    assert "search.hurdle" in why and "standard errors" not in why and "pure noise" not in why


@pytest.mark.parametrize(
    ("p_value", "p_adjusted", "phrase"),
    [(0.43, 0.43, "43% of tries (p = 0.43)"), (0.005, 0.2, "0.5% of tries, which is to be expected")],
)
def test_no_evidence_says_how_often_luck_does_as_well(p_value, p_adjusted, phrase):
    result = with_edge()
    tie = {"verdict": "no evidence", "buy_and_hold": result.out_of_sample}
    text = result.model_copy(update=tie | {"p_value": p_value, "p_adjusted": p_adjusted}).verdict_text
    assert phrase in text and f"{result.out_of_sample.sharpe:.2f} for both" in text
