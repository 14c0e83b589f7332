"""Experiments give one summary however they are run, stopped or resumed."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import gp_strategies as gps
from gp_strategies import files
from gp_strategies.runs import work
from gp_strategies.storage.run_folder import RunFolder
from tests.made_up import SMALL, random_bars, write_prices

EXPERIMENT = """
preset = "buy-sell"
prices = ["prices"]
seeds = [1, 2]
[search]
generations = 2
[validation]
shuffles = 159
[grid]
"search.population" = [20, 30]
"""
COMMAND = [sys.executable, "-m", "gp_strategies"]
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """The file, and the summary of an unbroken run with one worker."""
    folder = tmp_path_factory.mktemp("experiment")
    (folder / "prices").mkdir()
    for seed, symbol in enumerate(["AAA", "BBB"]):
        write_prices(folder / "prices", symbol, seed=seed)
    (file := folder / "experiment.toml").write_text(EXPERIMENT)
    return file, (gps.run(file, out=folder / "unbroken", jobs=1).path / "summary.csv").read_bytes()


@pytest.fixture
def searched(monkeypatch):
    """The names of the tasks that are searched in this process."""
    names, search = [], work.search
    monkeypatch.setattr(work, "search", lambda task, *rest: names.append(task.name) or search(task, *rest))
    return names


def small(prices, seeds=(0,), **changes):
    return gps.Experiment(prices, "buy-sell", SMALL | changes, seeds)


def test_rows_come_by_stock_seed_and_grid_point(experiment):
    done = gps.Run(experiment[0].parent / "unbroken")
    rows = done.summary[["symbol", "seed", "search.population"]].to_numpy().tolist()
    assert rows == [[symbol, seed, size] for symbol in ("AAA", "BBB") for seed in (1, 2) for size in (20, 30)]
    assert done.comparison.runs.tolist() == [4, 4]
    assert done.comparison.sharpe.iloc[0] == done.summary.sharpe[::2].median()
    assert (done.summary.p_adjusted >= done.summary.p_value).all()


@pytest.mark.parametrize("backend", ["local", pytest.param("scoop", marks=posix)])
def test_the_summary_is_the_same_in_another_process_with_any_workers(experiment, tmp_path, backend):
    file, summary = experiment
    options = ["--backend", backend, "--jobs", "2", "--out", tmp_path]
    subprocess.run([*COMMAND, "run", file, *options], check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert (tmp_path / "summary.csv").read_bytes() == summary


@posix
@pytest.mark.parametrize(
    ("how", "when"),
    [("SIGKILL", "*/result.json"), ("SIGINT", "*/shuffles.json"), ("SIGTERM", "*/shuffles.json")],
)
def test_a_killed_run_leaves_no_process_and_resumes_to_the_same_summary(
    experiment, tmp_path, searched, how, when
):
    file, summary = experiment
    process = psutil.Popen(
        [*COMMAND, "run", file, "--jobs", "2", "--out", tmp_path], stderr=subprocess.PIPE, text=True
    )
    while not any(path.parent.name[0] != "." for path in tmp_path.glob(when)):
        assert process.poll() is None
        time.sleep(0.002)
    family = process.children(recursive=True)
    process.send_signal(getattr(signal, how))
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (-9 if how == "SIGKILL" else 1)
    _, alive = psutil.wait_procs(family, timeout=10)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    with pytest.raises(gps.InputError, match="not finished"):
        gps.Run(tmp_path)

    saved = {path.name for path in tmp_path.glob("[AB]*")}
    gps.run(file, out=tmp_path, jobs=1)
    assert len(searched) == 8 - len(saved)
    assert (tmp_path / "summary.csv").read_bytes() == summary


@pytest.mark.parametrize("writes", [0, 3, 12, 75])
def test_a_full_disk_loses_nothing(experiment, tmp_path, monkeypatch, writes):
    file, summary = experiment
    room = iter(range(writes))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as full, pytest.raises(OSError, match="No space"):
        full.setattr(files.os, "fsync", fsync)
        gps.run(file, out=tmp_path, jobs=1)
    gps.run(file, out=tmp_path, jobs=1)
    assert (tmp_path / "summary.csv").read_bytes() == summary
    assert not list(tmp_path.rglob("*.partial"))


def test_only_new_tasks_run_and_changed_inputs_never_mix(tmp_path, searched):
    one, other, out = write_prices(tmp_path, "ONE"), write_prices(tmp_path, "OTHER", seed=1), tmp_path / "run"

    def newly_searched(experiment):
        searched.clear()
        assert gps.run(experiment, out=out, jobs=1).summary.equals(gps.run(experiment, jobs=1).summary)
        return len(searched) - len(gps.Run(out))

    assert newly_searched(small([one], [1, 2])) == 2
    assert newly_searched(small([one], [1, 2, 3])) == 1
    assert newly_searched(small([one, other], [1, 2, 3])) == 3
    write_prices(tmp_path, "ONE", seed=5)
    assert newly_searched(small([one, other], [1, 2, 3])) == 3
    assert newly_searched(small([one, other], [1], **{"trading.fee": 0.01})) == 2
    assert newly_searched(small([one, other], [1])) == 0


def test_a_higher_cap_continues_the_same_shuffles(tmp_path, searched):
    prices = write_prices(tmp_path, "ONE", seed=3)
    results = [
        gps.run(small(prices, **{"validation.shuffles": cap}), out=tmp_path / "run", jobs=1)[0]
        for cap in (19, 60, 19)
    ]
    assert len(searched) == 1
    assert results[1].shuffled_sharpes[:19] == results[0].shuffled_sharpes == results[2].shuffled_sharpes


def test_a_finished_run_is_never_overwritten(tmp_path):
    def contents():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in tmp_path.rglob("[!.]*.*")}

    gps.evolve(bars := random_bars(300), "buy-sell", out=tmp_path)
    before = contents()
    gps.evolve(bars, "buy-sell", out=tmp_path)
    with pytest.raises(gps.InputError, match="never overwritten"):
        gps.evolve(bars, "buy-sell", seed=1, out=tmp_path)
    assert contents() == before


def test_two_commands_cannot_write_one_folder(experiment, tmp_path):
    with RunFolder(tmp_path).claimed():
        second = subprocess.run(
            [*COMMAND, "run", experiment[0], "--out", tmp_path], capture_output=True, text=True
        )
    assert (second.returncode, "Another command is writing" in second.stderr) == (2, True)


def test_bad_stocks_are_reported_and_stop_no_other(command, tmp_path):
    (tmp_path / "JUNK.csv").write_text("no prices here")
    stocks = ["JUNK.csv", write_prices(tmp_path, "SHORT", 20), write_prices(tmp_path, "GOOD")]
    done = command("evolve", *stocks, "--preset", "buy-sell", "--out", "run")
    assert (done.status, "JUNK" in done.err, "SHORT" in done.err) == (2, True, True)
    assert gps.Run("run").summary.symbol.tolist() == ["GOOD"]


def test_a_symbol_stays_text_in_tables(tmp_path):
    symbols = ["=1+1", '<b>&"=1+1', "007", "NA", "../up"]
    done = gps.run(small(dict.fromkeys(symbols, random_bars(300))), out=tmp_path / "run", jobs=1)
    assert done.summary.symbol.tolist() == [result.trades.symbol[0] for result in done] == symbols
    assert '"\'=1+1"' in (done.path / "summary.csv").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_grid_value_comes_back_as_it_was_given():
    grid = {"data.offset.ES": ["-5h", "0h"]}
    hours = random_bars(500, freq="h")
    prices = gps.load_prices(hours, {"data.offset.ES": "0h"}, inputs={"ES": hours})
    done = gps.run(gps.Experiment(prices, "buy-sell", {"search.generations": 0}, grid=grid), jobs=1)
    assert done.summary["data.offset.ES"].tolist() == gps.compare(done).names == ["-5h", "0h"]
    assert '"\'-5h"' in (done.path / "summary.csv").read_text()


def test_the_folder_records_how_to_repeat_the_run(tmp_path):
    prices = write_prices(tmp_path, "ONE")
    first = gps.evolve(
        prices,
        "level-tree",
        settings=SMALL | {"validation.train": 100, "validation.test": 100},
        seed=4,
        out=tmp_path / "run",
    )
    again = gps.evolve(prices, config=first.rule_file.with_name("settings.toml"), seed=first.seed)
    assert again.log.equals(first.log)
    assert len(first.log) == (len(first.folds) + 1) * 4
    assert first.prices[0].sha256 == gps.load_prices(prices)[0].digest
    assert {"gp-strategies", "deap", "python"} < set(first.versions)


def test_each_failure_names_its_stock_and_grid_point():
    grid = {"validation.train": np.array([100, 2000])}
    done = gps.run(
        gps.Experiment(
            {"T": random_bars(400), "U": random_bars(400)}, "buy-sell", seeds=np.arange(2), grid=grid
        ),
        jobs=1,
    )
    assert len(done) == 4
    assert [error.partition(":")[0] for error in done.errors] == [
        f"{name}, validation.train = 2000" for name in "TU"
    ]


def test_a_finished_luck_test_is_not_replaced_by_another(tmp_path):
    gps.evolve(random_bars(300), settings=SMALL, out=tmp_path, jobs=1)
    with pytest.raises(gps.InputError, match="never overwritten"):
        gps.evolve(random_bars(300), settings=SMALL | {"validation.shuffles": 19}, out=tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = 3", "seeds go above"),
        ("[grid]\nseeds = [1]", "seeds go above"),
        ("seeds = 3", "list of whole numbers"),
        ("[grid]\nsearch.population = 5", "list of values"),
        ("[grid]\nvalidation.shuffles = [39, 59]", "can't vary"),
        (f"seeds = {list(range(400))}\n[grid]\nsearch.population = {list(range(400))}", "limit of 100,000"),
        ("preset = “buy-sell”", "curly quote"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_experiment_file_names_the_cause(tmp_path, text, cause):
    (file := tmp_path / "bad.toml").write_text(f'prices = ["none.csv"]\n{text}', "utf-8")
    with pytest.raises(gps.InputError, match=cause):
        gps.run(file)
