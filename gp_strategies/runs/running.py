"""Running what is missing from a run folder: the searches, then the luck tests, then the summary."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.parallel import Executor
from gp_strategies.runs import work
from gp_strategies.runs.experiment import Task
from gp_strategies.runs.judging import LuckTests
from gp_strategies.runs.resuming import is_a_finished_repeat
from gp_strategies.runs.summary import summary_row
from gp_strategies.storage.run_folder import Entry, Manifest, RunFolder, format_for
from gp_strategies.storage.tables import to_csv


@dataclass
class Runner:
    """`errors` starts with the sources that couldn't be read, and gains the tasks that fail."""

    folder: RunFolder
    tasks: list[Task]
    errors: list[str]
    kind: Literal["evolve", "run"]
    command: str | None
    progress: work.Progress

    def __post_init__(self) -> None:
        self._luck_tests = LuckTests(self.folder, self.tasks, self.progress)

    def complete(self, executor: Executor) -> None:
        """The caller has claimed the folder."""
        repeat = is_a_finished_repeat(self.folder, self.kind, self.tasks, self.errors)
        if not repeat:
            self._write_manifest(finished=False)
            self.folder.note_event(f"started: {len(self.tasks)} tasks")
        try:
            self._drop(self._search(executor))
            self._drop(self._luck_tests.run(self.tasks, executor))
        finally:
            work.forget_studies()
        judged = zip(self._luck_tests.judge(self.tasks), self.tasks)
        rows, formats = zip(
            *((summary_row(outcome, task.point), format_for(outcome)) for outcome, task in judged)
        )
        self.folder.write("summary.csv", to_csv(pd.DataFrame(rows)))
        if not repeat:
            self._write_manifest(finished=True, format=max(formats))
            self.folder.note_event("finished")

    def _search(self, executor: Executor) -> work.Failures:
        missing = [task for task in self.tasks if not self.folder.has(task.name)]
        # Tasks that differ only in their seed go side by side, so that they share one study.
        missing.sort(key=lambda task: task.inputs)
        if len(self.tasks) == len(missing) == 1:
            # It has nothing to run beside, and here it can report each window.
            outcomes = iter([work.search(missing[0], partial(self.progress, "Searching"))])
        else:
            self.progress("Searching", len(self.tasks) - len(missing), len(self.tasks))
            outcomes = executor.map(work.search, missing, sum(map(work.estimated_seconds, missing)))
        failures = {}
        for done, (name, outcome) in enumerate(outcomes, len(self.tasks) - len(missing) + 1):
            if isinstance(outcome, InputError):
                failures[name] = outcome
            else:
                self.folder.save(name, outcome)
            self.folder.note_event(f"{'failed' if name in failures else 'searched'}: {name}")
            self.progress("Searching", done, len(self.tasks))
        return failures

    def _drop(self, failures: work.Failures) -> None:
        self.errors += sorted(set(map(str, failures.values())) - set(self.errors))
        self.tasks = [task for task in self.tasks if task.name not in failures]
        if not self.tasks:
            self._write_manifest(finished=False)
            raise InputError("\n".join(self.errors))

    def _write_manifest(self, finished: bool, format: Literal[1, 2] = 1) -> None:
        tasks = [
            Entry(folder=task.name, symbol=task.symbol, seed=task.seed, point=task.point)
            for task in self.tasks
        ]
        self.folder.write_manifest(
            Manifest(
                format=format,
                kind=self.kind,
                command=self.command,
                finished=finished,
                tasks=tasks,
                errors=self.errors,
            )
        )
