"""The README's and the manual's examples print what they show, and what they point to exists."""

import doctest
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import gp_strategies as gps
from gp_strategies import cli
from tests.made_up import write_prices

ROOT = Path(__file__).parents[1]
PAGES = [
    *(ROOT / folder / "README.md" for folder in ("", "results", "tests")),
    *sorted(ROOT.glob("docs/*.md")),
]
# An example, and the text block right after it, if any. That shows its output, with ... for any text.
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```(?:\s*^```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# Placeholders, and examples that need the network, other machines or other programs.
NOT_RUN = re.compile(r"FILE|PRICES|fetch|yahoo:|hostfile|\||\\$")


def steps(page):
    for language, text, shown in BLOCK.findall(page.read_text("utf-8")):
        commands = [line for line in text.splitlines() if line.startswith("gp-strategies")]
        if named := re.match(r"# (\w+\.(?:toml|py))\n", text):
            yield "file", (named[1], text), shown
        elif language == "python" and "import " in text:
            yield "python", text, shown
        elif language == "sh" and (lines := [line for line in commands if not NOT_RUN.search(line)]):
            yield "commands", lines, shown
        else:
            assert not shown, f"{page.name} shows the output of an example that is not run:\n{text}"


def printed_by(line, command):
    words, _, target = line.partition(" > ") if re.search(r" > \w+\.\w+$", line) else (line, "", "")
    done = command(*shlex.split(words, comments=True)[1:])
    assert done.status == 0, f"{line}\n{done.err}"
    if target:
        Path(target).write_text(done.out, "utf-8")
    return "" if target else done.out


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_the_examples_print_what_is_shown(page, command, capsys, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "rule", raising=False)
    write_prices(tmp_path, "prices", 2000)
    (tmp_path / "stocks").mkdir()
    for seed, symbol in enumerate(["AAA", "BBB"]):
        write_prices(tmp_path / "stocks", symbol, 600, seed)
    gps.Strategy.parse("LONG if RSI(5) < 40 else CLOSE_LONG").save("rule.toml")
    for kind, step, shown in steps(page):
        printed = ""
        if kind == "file":
            Path(step[0]).write_text(step[1], "utf-8")
        elif kind == "python":
            exec(step, {})
            printed = capsys.readouterr().out
            assert shown or not printed, f"Show what this prints:\n{step}\n{printed}"
        else:
            printed = "".join(printed_by(line, command) for line in step)
        assert not shown or doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_settings_page_is_current():
    assert runpy.run_path(ROOT / "docs/make_settings.py")["page"]() == (ROOT / "docs/settings.md").read_text(
        "utf-8"
    )


def test_every_command_and_public_name_is_in_the_reference():
    reference = (ROOT / "docs/commands.md").read_text("utf-8")
    names = [*gps.__all__, *(command.callback.__name__ for command in cli.app.registered_commands)]
    assert [name for name in names if f"`{name}" not in reference] == []
    assert all(getattr(gps, name) for name in gps.__all__)
