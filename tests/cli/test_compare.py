"""`compare` through the command, the formats and the report."""

import html
import io
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import gp_strategies as gps
from gp_strategies.output.charts import to_svg
from tests.made_up import random_bars, write_prices

TINY = {"search.population": 12, "search.generations": 2, "validation.shuffles": 0, "validation.split": 0.5}
GRID = {"search.generations": [0, 3]}
NAMES = ["=1+1", "a|b *c* _d_ `e`", "<b>&amp;[x](y)", r"[1] \input{x} 5% $#~^ --", "two\nlines"]


def experiment(prices, grid=GRID, seeds=range(8), **more):
    return gps.Experiment(prices, "buy-sell", TINY, seeds, grid, **more)


def stocks():
    return {symbol: random_bars(400, seed) for seed, symbol in enumerate(["AAA", "BBB"])}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return gps.run(experiment({"AAA": random_bars(400)}), out=tmp_path_factory.mktemp("run"), jobs=1)


@pytest.fixture
def awkward():
    runs = [(NAMES[2], seed, name, seed * len(name)) for seed in range(3) for name in NAMES]
    return gps.compare(pd.DataFrame(runs, columns=["symbol", "seed", "search.fitness", "sharpe_lead"]))


def test_every_door_gives_the_same_finding(done, command):
    compared, words = (
        gps.compare(done, measure="train_sharpe"),
        ("compare", done.path, "--measure", "train_sharpe"),
    )
    assert "higher with search.generations = 3 than with 0" in compared.finding
    assert compared.finding in " ".join(command(*words).out.split())
    document = command(*words, "--json").json
    assert (document["finding"], document["unit"], document["units"]) == (compared.finding, "seed", 8)
    assert [point["search.generations"] for point in document["points"]] == [0, 3]
    assert document["pairs"][0]["p_value"] == compared.p_value
    for to in ("markdown", "latex", "csv"):
        assert command(*words, "--to", to).out == command(*words, "--to", to, "--json").json["text"]
    pairs = pd.read_csv(io.StringIO(command(*words, "--to", "csv", "--table", "pairs").out))
    assert pairs.p_adjusted.tolist() == [compared.p_value]


def test_a_runs_comparison_is_the_table_of_points(done):
    pd.testing.assert_frame_equal(done.comparison, gps.compare(done.path).points)
    assert done.comparison["median"].tolist() == pytest.approx(done.comparison.sharpe_lead.tolist())


def test_the_generations_are_those_of_the_logs(done):
    table = gps.compare(done).generations
    assert table[["point", "generation"]].to_numpy().tolist() == [["0", 0], *(["3", n] for n in range(4))]
    last = pd.Series([result.log.query("generation == 3").best_fitness.mean() for result in list(done)[1::2]])
    bands = table[["best_fitness_q1", "best_fitness", "best_fitness_q3"]].iloc[-1]
    assert bands.tolist() == pytest.approx(last.quantile([0.25, 0.5, 0.75]).tolist())


def test_a_portfolio_is_one_market_and_needs_no_folder():
    compared = gps.compare(gps.run(experiment(stocks(), seeds=[1, 2], together=True), jobs=1))
    assert (compared.unit, compared.units, compared.symbols) == ("seed", 2, ["portfolio"])
    assert len(compared.generations) == 5


def test_failed_tasks_are_named_and_their_partners_left_out(command, tmp_path):
    files = [write_prices(tmp_path, symbol, count) for symbol, count in (("A", 400), ("B", 420), ("C", 250))]
    grid = {"validation.train": [100, 260]}
    gps.run(
        gps.Experiment(
            files,
            "level-tree",
            {"levels.window": 20, "validation.test": 50, "search.generations": 1},
            [0],
            grid,
        ),
        out="run",
        jobs=1,
    )
    finished = command("compare", "run", "--json")
    assert (finished.json["symbols"], finished.json["unpaired"]) == (["A", "B"], 1)
    assert "No result for C" in finished.err


@pytest.mark.parametrize(
    ("grid", "names"),
    [
        ({"trading.fee": [1e-9, 2e-9]}, ["1e-09", "2e-09"]),
        ({"search.hurdle": [-1, None]}, ["-1", "None"]),
        ({"search": [{"elite": 0}, {"prune": False}]}, ["{'elite': 0}", "{'prune': False}"]),
        ({"sizing.together": [False, True]}, None),
    ],
)
def test_unusual_grids_run_to_their_end(grid, names, tmp_path):
    done = gps.run(experiment(stocks(), grid, [0]), out=tmp_path, jobs=1)
    assert len(done.comparison) == 2 and ("Nothing to test" in str(done)) == (names is None)
    if names:
        assert gps.compare(done).names == names


def test_the_oldest_run_folder_has_nothing_to_test(command):
    shutil.copytree(Path(__file__).parents[1] / "format_1" / "run", "old")
    document = command("compare", "old", "--json").json
    assert document["finding"].startswith("Nothing to test: there is one grid point")
    assert (document["points"][0]["median"], document["p_value"]) == (6.07718811, None)
    assert document["generations"]


@pytest.mark.parametrize(
    "words", [["--to", "word"], ["--table", "pairs"], ["--to", "csv", "--table", "all"], ["--unit", "fold"]]
)
def test_bad_options_are_refused(done, command, words):
    finished = command("compare", done.path, *words)
    assert (finished.status, finished.out) == (2, "") and finished.err.startswith("Error: ")


def test_a_damaged_log_is_named(done, command):
    shutil.copytree(done.path, "run")
    next(Path("run").glob("*/log.csv")).write_text("fold\n1\n")
    finished = command("compare", "run", "--json")
    assert finished.status == 2 and "log.csv is missing or damaged" in finished.err


def test_names_stay_text_in_markdown(awkward):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(awkward.export("markdown"))
    pieces = [piece for token in tokens for piece in token.children or ()]
    assert {piece.type for piece in pieces} == {"text"}
    assert {name.replace("\n", " ") for name in NAMES} <= {piece.content for piece in pieces}


def test_names_stay_text_in_latex(awkward):
    text = awkward.export("latex", "points")
    assert r"{[}1{]} \textbackslash{}input\{x\} 5\% \$\#\textasciitilde{}\textasciicircum{} -{}- &" in text
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert [len(re.findall(r"(?<!\\)&", row)) for row in rows] == [5] * 6
    assert not re.search(r"(?<!\\)[%$#_]|[<>|]", text)


def test_names_stay_text_in_csv(awkward):
    table = pd.read_csv(io.StringIO(awkward.export("csv")))
    assert table["point"].tolist() == table["search.fitness"].tolist() == ["'=1+1", *NAMES[1:]]


def test_run_prints_the_short_form_and_a_screen_does_not(done):
    compared = gps.compare(done)
    assert " ".join(str(done).split()).endswith(" ".join([compared.finding, *compared.notes]))
    assert "grid point" not in str(gps.run(experiment(stocks(), {}, [0]), jobs=1))


def test_the_report_has_the_finding_the_tables_and_the_bands(done):
    page, compared = (done.path / "report.html").read_text("utf-8"), gps.compare(done)
    section = html.unescape(page.partition('<section id="comparison">')[2].partition("</section>")[0])
    assert compared.finding in section and f"<td>{compared.p_value:.3g}</td>" in section
    bands = json.loads(re.search('id="tables">(.*?)</script>', page)[1])["bands"]
    assert bands["mean_tests_q3"] == pytest.approx(compared.generations.mean_tests_q3.tolist(), abs=1e-6)
    drawn = [to_svg(name, {"bands": bands}) for name in re.findall('data-chart="(.*?)"', section)]
    assert [svg.count('aria-roledescription="area mark"') for svg in drawn] == [2, 2]
