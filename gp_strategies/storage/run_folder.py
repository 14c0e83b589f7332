"""The run folder: a manifest, a summary, and one folder for each task."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import Field
from pydantic_core import to_json

from gp_strategies.config import Settings
from gp_strategies.errors import InputError
from gp_strategies.files import write_atomically
from gp_strategies.records import Record
from gp_strategies.storage.formats import FORMATS, oldest_format, without_unused, written_out
from gp_strategies.storage.rule_file import RULE_FILE, write_rule_file
from gp_strategies.storage.settings_file import as_toml
from gp_strategies.storage.tables import read_csv, to_csv
from gp_strategies.validation.outcome import Outcome

TABLES = ("equity", "trades", "log")
UNREADABLE = (OSError, ValueError, KeyError, TypeError, RecursionError)

Loaded = TypeVar("Loaded", bound=Outcome)


class Entry(Record):
    folder: str = Field(pattern=r"^[\w-]+$")
    symbol: str
    seed: int
    point: dict[str, Any]


class Manifest(Record):
    """The tasks of the latest command, in the order of the summary's rows."""

    format: Literal[1, 2]
    kind: Literal["evolve", "run"]
    command: str | None
    finished: bool
    tasks: list[Entry]
    errors: list[str]


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one command. The lock goes with the process, however that ends."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, and the run needs a folder.")
        ours = [name for name in ("summary.csv", "report.html", "events.log") if (self.path / name).exists()]
        if self.started:
            self.manifest()
        elif ours:
            raise InputError(
                f"{self.path} is no run folder, and has a {ours[0]} of its own. Choose another --out."
            )
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / ".gp-strategies.lock", timeout=0):
                for leftover in self.path.glob(f".*-seed*-{'[0-9a-f]' * 12}.partial"):
                    shutil.rmtree(leftover)
                yield
        except Timeout:
            raise InputError(
                f"Another command is writing to {self.path}. Wait, or choose another --out."
            ) from None

    @property
    def started(self) -> bool:
        return (self.path / "run.json").exists()

    def manifest(self) -> Manifest:
        if not self.started:
            raise InputError(f"{self.path} is not a run folder: it has no run.json.")
        try:
            table = json.loads((self.path / "run.json").read_bytes())
            if table["format"] in FORMATS or not isinstance(table["format"], int):
                return Manifest.model_validate(table)
        except UNREADABLE:
            raise InputError(
                f"{self.path} is not a run folder: its run.json is another program's, or damaged. "
                "Nothing in it was changed. Choose another folder."
            ) from None
        raise InputError(
            f"{self.path} has format {table['format']}, and this version reads up to format {FORMATS[-1]}."
        )

    def only_rule_file(self) -> Path:
        """The rule to trade now, of a run with one result or of a task's own folder."""
        if not self.started and (self.path / RULE_FILE).exists():
            return self.path / RULE_FILE
        manifest = self.manifest()
        if len(manifest.tasks) != 1 or not manifest.finished:
            state = f"has {len(manifest.tasks)} results" if manifest.finished else "is not finished"
            raise InputError(f"The run in {self.path} {state}. Give the {RULE_FILE} in one of its folders.")
        return self.path / manifest.tasks[0].folder / RULE_FILE

    def write_manifest(self, manifest: Manifest) -> None:
        self.write("run.json", manifest.model_dump_json(indent=1).encode())

    def write(self, name: str, content: bytes) -> None:
        """Leaves a file alone if it already has this content."""
        if not (path := self.path / name).exists() or path.read_bytes() != content:
            write_atomically(path, content)

    def note_event(self, event: str) -> None:
        with (self.path / "events.log").open("a", encoding="utf-8") as log:
            log.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {event}\n")

    def has(self, task: str) -> bool:
        return (self.path / task).is_dir()

    def save(self, task: str, outcome: Outcome) -> None:
        """The task's folder appears whole or not at all."""
        partial = self.path / f".{task}.partial"
        for number, fold in enumerate(outcome.folds, 1):
            write_rule_file(partial / _fold_file(number), outcome.strategy_of(fold))
        for name in TABLES:
            table = getattr(outcome, name)
            write_atomically(
                partial / f"{name}.csv", to_csv(table.reset_index() if table.index.name else table)
            )
        self.save_verdict(partial.name, outcome)
        partial.rename(self.path / task)

    def save_verdict(self, task: str, outcome: Outcome) -> None:
        """The files that carry the luck test. The result goes last, so a crash makes this run again."""
        write_rule_file(self.path / task / RULE_FILE, outcome.strategy_of(outcome.latest))
        write_atomically(self.path / task / "settings.toml", as_toml(outcome.settings))
        document = outcome.model_dump(mode="json")
        document["settings"] = without_unused(document["settings"])
        write_atomically(self.path / task / "result.json", to_json(document, indent=1, inf_nan_mode="null"))

    def record(self, task: str, kind: type[Loaded]) -> Loaded:
        """A task's result without its tables."""
        with self.intact(f"{task}/result.json"):
            document = json.loads((self.path / task / "result.json").read_bytes())
            return kind.model_validate(
                document | {"settings": written_out(document["settings"], Settings.model_fields)}
            )

    def load(self, task: str, kind: type[Loaded], with_paths: bool = True) -> Loaded:
        outcome, folder = self.record(task, kind), self.path / task
        with self.intact(task):
            parts: dict[str, Any] = {name: read_csv(folder / f"{name}.csv") for name in TABLES}
            parts["equity"] = parts["equity"].set_index("time").astype(float)
        if with_paths:
            parts["rule_file"] = folder / RULE_FILE
            parts["latest"] = outcome.latest.model_copy(update={"rule_file": folder / RULE_FILE})
            parts["folds"] = [
                fold.model_copy(update={"rule_file": folder / _fold_file(number)})
                for number, fold in enumerate(outcome.folds, 1)
            ]
        return outcome.model_copy(update=parts)

    def shuffles(self, task: str) -> list[float]:
        """The Sharpe ratios of the task's shuffled markets so far, in order."""
        path = self.path / task / "shuffles.json"
        with self.intact(f"{task}/shuffles.json"):
            return list(map(float, json.loads(path.read_bytes()))) if path.exists() else []

    def save_shuffles(self, task: str, sharpes: list[float]) -> None:
        write_atomically(self.path / task / "shuffles.json", json.dumps(sharpes))

    @contextmanager
    def intact(self, part: str) -> Iterator[None]:
        """`part` is the summary, a task's folder or a file in one. Running again makes what is missing."""
        try:
            yield
        except UNREADABLE as error:
            cause = str(error).partition("\n")[0]
            task = self.path / part.partition("/")[0]
            advice = f"Remove the folder {task}, and repeat" if task.is_dir() else "Repeat"
            raise InputError(
                f"{self.path / part} is missing or damaged ({cause}). {advice} the command that made the run."
            ) from None


def format_for(outcome: Outcome) -> Literal[1, 2]:
    rules = [one.rule for choice in (*outcome.folds, outcome.latest) for one in (choice, choice.best)]
    return oldest_format(outcome.settings.model_dump(mode="json"), rules, outcome.verdict)


def _fold_file(number: int) -> str:
    return f"folds/{number:03}.toml"
