"""A run folder keeps users' files, holds sound tables, and gives advice that works."""

import re
import shutil

import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.storage.tables import read_csv, to_csv
from tests.made_up import SMALL_OPTIONS, write_prices


@pytest.fixture
def evolve(command, tmp_path):
    stocks = [write_prices(tmp_path, symbol, seed=seed) for seed, symbol in enumerate("AB")]
    (tmp_path / "out").mkdir()
    options = ["--preset", "buy-sell", *SMALL_OPTIONS, "--jobs", 1, "--out", "out"]
    return lambda count=2: command("evolve", *stocks[:count], *options)


@pytest.mark.parametrize("parts", [(0, 2), (0, 0, 1, 0, 1), (0, 0)], ids=str)
def test_a_table_joined_from_empty_parts_is_written_whole(tmp_path, parts):
    trades = pd.DataFrame({"symbol": ["A", "B"], "note": ["x", "y"], "pnl": [1.5, -2.0]})
    table = pd.concat([trades[:rows] for rows in parts], ignore_index=True)
    (path := tmp_path / "trades.csv").write_bytes(to_csv(table))
    assert read_csv(path).to_dict("list") == table.to_dict("list")
    assert path.read_bytes() == to_csv(pd.DataFrame(table.to_dict("list")))


@pytest.mark.parametrize("name", ["report.js", ".lock", ".my-seeds.partial", "rule.toml"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_file_stays_beside_the_run(evolve, tmp_path, name, after_a_run):
    if after_a_run:
        assert evolve(1).status == 0
    (mine := tmp_path / "out" / name).write_text("mine")
    assert (evolve().status, mine.read_text()) == (0, "mine")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, "mine") for name in ("summary.csv", "report.html", "events.log", "run.json")),
        *(("run.json", text) for text in ("{}", "[1]", '{"format": 1}', '{"format": "csv"}', "[" * 5_000)),
    ],
    ids=lambda value: value[:20],
)
def test_a_folder_with_a_name_that_we_need_is_refused_untouched(evolve, command, tmp_path, name, content):
    (tmp_path / "out" / name).write_text(content)
    for done in (evolve(), command("report", "out")):
        assert done.status == 2
        assert re.search("(no|not a) run folder", " ".join(done.err.split()))
        assert "Remove" not in done.err
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {name: content}


@pytest.mark.parametrize(
    ("stocks", "damaged"),
    [
        (1, "A-*/result.json"),
        (1, "A-*/trades.csv"),
        (2, "A-*/result.json"),
        (2, "B-*/result.json"),
        (2, "summary.csv"),
    ],
)
def test_following_the_advice_mends_a_damaged_run(evolve, command, tmp_path, stocks, damaged):
    out = tmp_path / "out"
    assert evolve(stocks).status == 0
    summary = (out / "summary.csv").read_bytes()
    (path,) = out.glob(damaged)
    path.write_bytes(b"")
    for page in out.glob("*/report.html"):
        page.unlink()
    with pytest.raises(gps.InputError, match="epeat the command that made the run") as refusal:
        gps.Run(out).report()
    if removal := re.search("Remove the folder (.*), and", str(refusal.value)):
        assert removal[1] == str(path.parent) != str(out)
        shutil.rmtree(removal[1])
        with pytest.raises(gps.InputError, match="Repeat the command"):
            gps.Run(out).report()
    assert (evolve(stocks).status, command("report", "out").status) == (0, 0)
    assert (out / "summary.csv").read_bytes() == summary
