import shutil
from pathlib import Path

import pytest

import gp_strategies as gps
from gp_strategies.output.report import backtest_page, in_notebook, result_page
from tests.output.browser import chromium, complaints, visit, wait_for
from tests.output.reported import (
    AWKWARD,
    experiment_in,
    intraday_backtest,
    no_rule_together,
    portfolio,
    two_sided_backtest,
    with_edge,
    without_fitness,
)

PAGES = {
    "edge": (lambda: result_page(with_edge()), 8),
    "together": (lambda: result_page(no_rule_together()), 8),
    "portfolio": (lambda: result_page(portfolio()), 10),
    "both sides": (lambda: backtest_page(two_sided_backtest()), 5),
    "no fitness": (lambda: result_page(without_fitness()), 6),
    "no trades": (lambda: backtest_page(intraday_backtest("CLOSE_LONG")), 3),
}
MARKS_IN_EACH_CHART = """
    const marks = (node) => node.role === "mark" ? node.items.length
        : (node.items ?? []).reduce((sum, item) => sum + marks(item), 0);
    return [...document.querySelectorAll("[data-chart]")].map((chart) =>
        chart.querySelector("canvas, svg").clientWidth > 200 ? marks(chart.view.scenegraph().root) : 0);
"""
MINUTES_SHOWN = """[...document.querySelectorAll("#account [data-chart]")].map(
    (chart) => chart.view.scale("x").domain().reduce((start, end) => Math.round((end - start) / 6e4)))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def shown(page, width=1200):
        (tmp_path / "page.html").write_text(page, "utf-8")
        complaints(browser)
        visit(browser, tmp_path / "page.html", width)

    return shown


def assert_drawn(browser, charts):
    marks = browser.execute_script(MARKS_IN_EACH_CHART)
    assert len(marks) == charts and min(marks) > 2
    assert browser.execute_script("return document.body.scrollWidth <= document.body.clientWidth")
    assert complaints(browser) == []


def chart_in_view(browser, name):
    canvas = browser.find_element("css selector", f"[data-chart^={name}] canvas")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    return canvas


@pytest.mark.parametrize(
    ("name", "width"),
    [
        ("edge", 1200),
        ("edge", 390),
        ("together", 390),
        ("portfolio", 1200),
        ("both sides", 390),
        ("no fitness", 1200),
        ("no trades", 1200),
    ],
)
def test_every_chart_draws_offline(browser, show, name, width):
    page, charts = PAGES[name]
    show(page(), width)
    assert_drawn(browser, charts)


def test_a_run_of_format_1_draws(browser, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "format_1/run", tmp_path / "run")
    visit(browser, gps.Run(folder).report())
    assert_drawn(browser, 8)
    assert len(browser.find_elements("css selector", "#trades tbody tr")) == len(gps.Run(folder)[0].trades)


def test_an_experiment_draws_and_its_links_open_pages_that_draw(browser, tmp_path):
    visit(browser, experiment_in(tmp_path).path / "report.html", 390)
    assert_drawn(browser, 6)
    assert AWKWARD[:12] in browser.find_element("css selector", "[data-chart=symbols] svg").text
    browser.find_element("link text", AWKWARD).click()
    wait_for(browser, "document.querySelector('#windows') && document.body.dataset.drawn")
    assert browser.find_element("tag name", "h1").text == AWKWARD
    assert_drawn(browser, 7)


def test_hover_shows_the_exchanges_own_time(browser, show):
    from selenium.webdriver import ActionChains

    backtest = intraday_backtest()
    show(backtest_page(backtest))
    ActionChains(browser).move_to_element(chart_in_view(browser, "equity")).perform()
    cells = (
        "[...document.querySelectorAll('#vg-tooltip-element.visible .value')].map((cell) => cell.textContent)"
    )
    wait_for(browser, f"{cells}.length")
    time, strategy, *_ = browser.execute_script(f"return {cells}")
    assert strategy == f"{backtest.equity['strategy'].loc[time + ':00']:,.2f}"


def test_the_wheel_and_the_buttons_zoom_all_three_charts(browser, show):
    show(backtest_page(intraday_backtest(bars=301)))
    chart_in_view(browser, "price")
    middle = {"x": 600, "y": 450}
    wheel_with_ctrl = {"type": "mouseWheel", "deltaX": 0, "deltaY": -300, "modifiers": 2}
    for event in ({"type": "mouseMoved"}, wheel_with_ctrl):
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", event | middle)
    assert wait_for(browser, f"{MINUTES_SHOWN}.every((shown, _, all) => shown < 300 && shown === all[0])")
    for button, minutes in (("Infinity", 300), ("0.5", 150), ("0.5", 75), ("2", 150)):
        browser.find_element("css selector", f"[data-zoom='{button}']").click()
        assert wait_for(browser, f"{MINUTES_SHOWN}.every((shown) => shown === {minutes})")
    assert complaints(browser) == []


def test_a_notebook_draws_the_page_and_keeps_its_own_styles(browser, show):
    show(f"<body data-drawn='yes'><h1>Notes</h1>{in_notebook(backtest_page(intraday_backtest()))}")
    assert browser.find_element("tag name", "h1").value_of_css_property("font-size") == "32px"
    browser.switch_to.frame(0)
    wait_for(browser, "document.body?.dataset.drawn")
    assert_drawn(browser, 3)
    browser.switch_to.default_content()
