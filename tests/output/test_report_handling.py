"""Working in a page: sorting, copying, zooming, touch, the dark theme and print, in real browsers."""

import base64
import re
import shutil
import subprocess
import unicodedata
from collections import Counter
from functools import cache
from time import sleep

import pytest

import gp_strategies as gps
from gp_strategies.output.report import backtest_page, rendering, result_page
from tests.made_up import random_prices
from tests.output.browser import chromium, complaints, firefox, visit, wait_for
from tests.output.reported import QUICK, numbers, portfolio, two_sided_backtest, with_edge

DAYS_SHOWN = """[...document.querySelectorAll("#account [data-chart]")].map((chart) =>
    chart.view.scale("x").domain().map((time) => time.toISOString().slice(0, 10)).join(" "))"""
TIPS = "[...document.querySelectorAll('#vg-tooltip-element.visible .value')].map((cell) => cell.textContent)"
A4, LETTER = (21.0, 29.7), (21.59, 27.94)
WHOLE = "2001-01-01 2003-04-18"


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def shown(page, *width, **emulated):
        if emulated and browser.name == "firefox":
            pytest.skip("only Chromium's driver emulates devices")
        (tmp_path / "page.html").write_text(page, "utf-8")
        visit(browser, tmp_path / "page.html", *width, **emulated)

    yield shown
    assert complaints(browser) == []


@cache
def backtest():
    return backtest_page(two_sided_backtest())


def find(browser, selector):
    element = browser.find_element("css selector", selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    return element


def sorted_by(browser, table, column):
    """That column's cells, after a click on its heading."""
    find(browser, f"{table} th:nth-child({column})").click()
    cells = f"document.querySelectorAll('{table} td:nth-child({column})')"
    return browser.execute_script(f"return [...{cells}].map((cell) => cell.textContent)")


def days_shown(browser, condition):
    """Once all the charts agree on dates that meet `condition`."""
    agreed = f"new Set({DAYS_SHOWN}).size === 1 && {DAYS_SHOWN}.find((days) => {condition})"
    return wait_for(browser, agreed).split()


def touch(browser, *fingers):
    """Each finger is a list of points, which it goes through."""
    for step, points in enumerate(zip(*fingers)):
        event = {"touchPoints": [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]}
        browser.execute_cdp_cmd(
            "Input.dispatchTouchEvent", event | {"type": "touchMove" if step else "touchStart"}
        )
    if step:
        sleep(0.3)  # A finger that lifts while it moves flings the page, and the next tap only stops that.
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_every_chart_draws(browser, show):
    show(result_page(portfolio()))
    widths = "[...document.querySelectorAll('[data-chart]')].map((chart) => chart.view.width())"
    assert min(browser.execute_script(f"return {widths}")) > 300


def test_the_worst_trade_is_a_click_away_and_all_can_be_shown(browser, show):
    trades = two_sided_backtest().trades
    show(backtest())
    profits = numbers(sorted_by(browser, "#trades", 9))
    assert profits == pytest.approx(sorted(trades["pnl"]), abs=0.0051)
    assert find(browser, "#trades tbody tr").text.endswith(
        f"{trades['return_pct'][trades['pnl'].idxmin()]:.2f}%"
    )
    assert numbers(sorted_by(browser, "#trades", 9)) == profits[::-1]
    last = browser.find_element("css selector", "#trades tbody tr:last-child")
    assert not last.is_displayed()
    find(browser, "#trades button").click()
    assert last.is_displayed()


def test_any_table_of_any_page_sorts(browser, show):
    columns = [
        ["-1,200.5%", "-3.0%", "+0.25%", "+999.0%", "+1,000.0%", "+1.20e+07%", "n/a"],
        ["1999-12-31", "2020-01-09", "2020-01-10 09:30", "2020-01-10 15:00", "2020-11-01", "2021-01-01", ""],
        ["600519", "aapl", "AMD", "S2", "S10", "Z", ""],
    ]
    rows = "".join(
        f"<tr>{''.join(f'<td>{cells[row]}</td>' for cells in columns)}</tr>" for row in (3, 6, 0, 5, 2, 4, 1)
    )
    table = f"<table id='bare'><tr><th>A</th><th>B</th><th>C</th></tr>{rows}</table>"
    show(rendering.render("base", {}).replace("</header>", f"</header>{table}"))
    for number, cells in enumerate(columns, 1):
        assert sorted_by(browser, "#bare", number) == cells
        assert sorted_by(browser, "#bare", number) == [*cells[-2::-1], cells[-1]]


def test_a_window_keeps_its_rule_when_sorted(browser, show):
    show(result_page(with_edge()))
    sorted_by(browser, "#windows", 3)
    rows = [row.text for row in browser.find_elements("css selector", "#windows tbody tr")]
    folds = sorted(with_edge().folds, key=lambda fold: fold.test.sharpe)
    assert folds != with_edge().folds
    for fold, figures, rule in zip(folds, rows[::2], rows[1::2], strict=True):
        assert f"{fold.test.start} to" in figures and fold.train.start in rule and str(fold) in rule


def test_a_button_copies_the_rule(browser, show):
    from selenium.webdriver import Keys

    show(backtest().replace("</header>", "</header><textarea></textarea>", 1))
    find(browser, "#rule .copy").click()
    (box := find(browser, "textarea")).send_keys(Keys.CONTROL, "v")
    pasted, result = gps.Strategy.parse(box.get_property("value")), two_sided_backtest()
    assert (pasted.rule, pasted.settings) == (result.rule, result.settings)


def test_a_year_can_be_picked_and_dragging_and_zooming_stop_at_the_data(browser, show):
    from selenium.webdriver import ActionChains
    from selenium.webdriver.support.select import Select

    show(backtest())
    Select(find(browser, "[data-year]")).select_by_visible_text("2002")
    days_shown(browser, "days === '2002-01-01 2002-12-31'")
    for pull, end in ((-800, "days.endsWith('2003-04-18')"), (800, "days.startsWith('2001-01-01')")):
        chart = find(browser, "[data-chart=drawdown]")
        for _ in range(2):
            drag = ActionChains(browser, 0).move_to_element_with_offset(chart, -pull // 2, 0)
            drag.click_and_hold().move_by_offset(pull, 0).release().perform()
        first, last = days_shown(browser, end)
        assert int(last[:4]) - int(first[:4]) <= 1
    browser.execute_script("for (let n = 0; n < 30; n++) document.querySelector('[data-zoom]').click()")
    days_shown(browser, "Date.parse(days.slice(11)) - Date.parse(days.slice(0, 10)) === 7 * 864e5")
    browser.execute_script("for (let n = 0; n < 30; n++) document.querySelector('[data-zoom=\"2\"]').click()")
    days_shown(browser, f"days === '{WHOLE}'")


def test_fingers_pinch_swipe_and_tap(browser, show):
    show(backtest(), 390, touch=True)
    assert "Swipe" in (hint := find(browser, ".zoom").text) and "Ctrl" not in hint
    assert browser.find_element("id", "order").rect["y"] < 600
    find(browser, "[data-chart^=equity]")
    touch(
        browser,
        [(200 - step, 450) for step in range(0, 90, 15)],
        [(240 + step, 450) for step in range(0, 90, 15)],
    )
    pinched = days_shown(browser, "days > '2001-06' && days.slice(11) < '2003'")
    touch(browser, [(x, 450) for x in range(300, 100, -20)])
    first, last = days_shown(browser, f"days.slice(0, 7) > '{pinched[0][:7]}'")
    touch(browser, [(200, 450)])
    time, strategy, *_ = wait_for(browser, f"{TIPS}.length && {TIPS}")
    assert first < time < last and strategy == f"{two_sided_backtest().equity['strategy'][time]:,.2f}"


def test_a_tap_shows_values_on_a_chart_that_does_not_zoom(browser, show):
    show(backtest(), 390, touch=True)
    bar = find(browser, "[data-chart=years] .role-mark path")
    box = browser.execute_script("return arguments[0].getBoundingClientRect()", bar)
    touch(browser, [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)])
    assert wait_for(browser, f"{TIPS}[0]") == "2001"


@pytest.mark.parametrize("dark", [False, True])
def test_the_theme_follows_the_readers(browser, show, dark):
    show(backtest(), dark=dark)
    section = find(browser, "#account")
    paper, ink = (
        int(re.search(r"\d+", section.value_of_css_property(name))[0])
        for name in ("background-color", "color")
    )
    assert (ink - paper if dark else paper - ink) > 150
    assert ("invert" in find(browser, ".chart").value_of_css_property("filter")) == dark


@cache
def with_long_rules():
    grown = {
        "search.initial_depth": [4, 5],
        "search.generations": 1,
        "validation.train": 200,
        "validation.test": 150,
    }
    return gps.evolve(random_prices(700), "buy-sell", settings=QUICK | grown, jobs=1)


def poppler(pdf, *command):
    """Its output, with ligatures as letters."""
    output = subprocess.run(command, input=pdf, capture_output=True, check=True).stdout
    return unicodedata.normalize("NFKC", output.decode())


def printed_whole(browser, paper):
    """The PDF and its text, which must hold every cell, rule and heading of the page."""
    from selenium.webdriver.common.print_page_options import PrintOptions

    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext on PATH")
    options = PrintOptions()
    options.page_width, options.page_height = paper
    options.shrink_to_fit = False
    pdf = base64.b64decode(browser.print_page(options))
    text = poppler(pdf, "pdftotext", "-raw", "-", "-")
    texts = "[...document.querySelectorAll('main :is(th, td, pre, h2, h3)')].map((one) => one.textContent)"
    on_paper, on_screen = "".join(text.split()), browser.execute_script(f"return {texts}")
    assert [one for one in on_screen if "".join(one.split()) not in on_paper] == []
    return pdf, text


@pytest.mark.parametrize("paper", [A4, LETTER], ids=["A4", "Letter"])
def test_everything_is_printed(browser, show, paper):
    show(result_page(with_long_rules()))
    pdf, text = printed_whole(browser, paper)
    pages = [page.splitlines() for page in text.split("\f")]
    assert "signals" in next(page for page in pages if "The rule to trade now" in page)  # the tree's root
    if browser.name != "firefox":  # which prints a canvas as lines and text
        listed = [line.split() for line in poppler(pdf, "pdfimages", "-list", "-").splitlines()[2:]]
        charts = Counter(int(page) for page, _, kind, *_ in listed if kind == "image")
        headings = {one.text for one in browser.find_elements("css selector", "#account h3")}
        assert charts == Counter(number for number, page in enumerate(pages, 1) for _ in headings & set(page))
    assert not browser.find_element("tag name", "details").get_property("open")


def check_page(folder):
    rule = "LONG if RSI([2, 3, 4]) < [20, 30] and Close > SMA(50) else HOLD; bars: 5; stop: 2 ATR(14)"
    checked = gps.check(rule, random_prices(500), settings={"validation.shuffles": 19}, jobs=1)
    return checked.report(folder / "check.html").read_text("utf-8")


def signals_page(folder):
    for period in (5, 10, 20):
        rule = f"LONG if Close > SMA({period}) and MACD(12, 26) > MACD_SIGNAL(12, 26, 9) else SHORT"
        gps.Strategy.parse(f"{rule}; stop: 9%; target: 30%").save(folder / "rules" / f"over-{period}.toml")
    prices = [random_prices(300, seed, symbol) for seed, symbol in enumerate(["BBB", "CCC", "AAA"])]
    return gps.signals(folder / "rules", prices).report(folder / "signals.html").read_text("utf-8")


@pytest.mark.parametrize("page", [check_page, signals_page])
def test_a_check_and_signals_are_printed_whole(browser, show, page, tmp_path):
    show(page(tmp_path))
    printed_whole(browser, A4)


def tap(browser, selector):
    box = browser.execute_script("return arguments[0].getBoundingClientRect()", find(browser, selector))
    touch(browser, [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)])


@pytest.mark.parametrize(("page", "table"), [(check_page, "#variants"), (signals_page, "#signals")])
def test_a_check_and_signals_fit_a_phone_and_sort_at_a_tap(browser, show, page, table, tmp_path):
    show(page(tmp_path), 390, touch=True)
    assert browser.execute_script("return document.body.scrollWidth <= 390")
    cells = f"[...document.querySelectorAll('{table} td:first-child')].map((cell) => cell.textContent.trim())"
    for descending, order in enumerate(["ascending", "descending"]):
        tap(browser, f"{table} th")
        wait_for(browser, f"document.querySelector('{table} th').ariaSort === '{order}'")
        shown = browser.execute_script(f"return {cells}")
        padded = [re.sub(r"\d+", lambda number: number[0].zfill(3), cell) for cell in shown]
        assert len(set(shown)) > 2 and padded == sorted(padded, reverse=bool(descending))


def test_a_swipe_reaches_the_signals_reasons(browser, show, tmp_path):
    show(signals_page(tmp_path), 390, touch=True)
    find(browser, "#signals table")
    touch(browser, [(x, 450) for x in range(340, 40, -30)])
    assert wait_for(browser, "document.querySelector('#signals .scroll').scrollLeft") > 100
