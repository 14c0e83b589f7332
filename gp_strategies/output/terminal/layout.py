"""What every view is made of. Users' text goes in as `Text`, so it is never read as markup."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text


def as_text(view: RenderableType) -> str:
    page = io.StringIO()
    Console(file=page, width=100, color_system=None, force_jupyter=False).print(view)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


@contextmanager
def progress_bars(shown: bool) -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage, on standard error where that is a terminal or a notebook."""
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    live = shown and (console.is_terminal or console.is_jupyter)
    bars = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True)
    stages = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)

    with bars if live else nullcontext():
        yield advance


def plain(text: str, style: str = "") -> Text:
    return Text("".join(char if char.isprintable() else " " for char in text), style)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], total: Sequence[str] = ()) -> Table:
    table = Table(box=box.SIMPLE, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(plain(heading), justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    if total:
        table.add_row(*map(plain, total), style="bold")
    return table
