"""Running what is missing from a run folder: the searches, then the luck tests, then the verdicts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.parallel import Executor
from gp_strategies.runs import work
from gp_strategies.runs.experiment import Task
from gp_strategies.runs.folder import Entry, Manifest, RunFolder
from gp_strategies.runs.shuffling import LuckTest, jobs
from gp_strategies.runs.summary import summary_row
from gp_strategies.runs.tables import to_csv
from gp_strategies.validation.luck import ENOUGH_MATCHES, holm, most_shuffles, verdict
from gp_strategies.validation.outcome import Outcome

Progress = Callable[[str, int, int], None]  # a stage, and how much of how much is done


@dataclass
class Runner:
    """`errors` starts with the sources that couldn't be read, and gains the tasks that fail."""

    folder: RunFolder
    tasks: list[Task]
    errors: list[str]
    kind: Literal["evolve", "run"]
    command: str | None
    progress: Progress

    def __post_init__(self) -> None:
        self._failures: dict[str, str] = {}
        self._most = {
            task.name: most_shuffles(task.settings.validation, len(self.tasks)) for task in self.tasks
        }

    def complete(self, executor: Executor) -> None:
        """The caller has claimed the folder."""
        repeat = self._is_a_finished_repeat()
        if not repeat:
            self._write_manifest(finished=False)
            self.folder.note_event(f"started: {len(self.tasks)} tasks")
        try:
            self._search(executor)
            self._keep(lambda task: self.folder.has(task.name))
            self._shuffle(executor)
            self._keep(lambda task: task.name not in self._failures)
        finally:
            work.forget_studies()
        self.folder.write("summary.csv", to_csv(pd.DataFrame(self._judge())))
        if not repeat:
            self._write_manifest(finished=True)
            self.folder.note_event("finished")

    def _keep(self, succeeded: Callable[[Task], bool]) -> None:
        self.errors += sorted(set(self._failures.values()) - set(self.errors))
        self.tasks = list(filter(succeeded, self.tasks))
        if not self.tasks:
            self._write_manifest(finished=False)
            raise InputError("\n".join(self.errors))

    def _is_a_finished_repeat(self) -> bool:
        """Refuses to replace results: `evolve` may only add stocks, and `run` keeps old tasks' folders."""
        if not self.folder.started:
            return False
        old = self.folder.manifest()
        before, now = [entry.folder for entry in old.tasks], [task.name for task in self.tasks]
        dropped = any(self.folder.has(name) for name in set(before) - set(now))
        if "evolve" in (old.kind, self.kind) and (dropped or (old.finished and self._caps_differ(before))):
            raise InputError(
                f"{self.folder.path} holds a run with other prices, settings or seed, which is never "
                "overwritten. Choose another --out."
            )
        return old.finished and before == now and old.errors == self.errors and all(map(self.folder.has, now))

    def _caps_differ(self, names: list[str]) -> bool:
        """A task whose folder was deleted has nothing left to overwrite."""
        kept = next(filter(self.folder.has, names), None)
        return kept is not None and (
            self.folder.record(kept, Outcome).settings.validation.shuffles
            != self.tasks[0].settings.validation.shuffles
        )

    def _write_manifest(self, finished: bool) -> None:
        entries = [
            Entry(folder=task.name, symbol=task.symbol, seed=task.seed, point=task.point)
            for task in self.tasks
        ]
        self.folder.write_manifest(
            Manifest(
                kind=self.kind, command=self.command, finished=finished, tasks=entries, errors=self.errors
            )
        )

    def _search(self, executor: Executor) -> None:
        missing = [task for task in self.tasks if not self.folder.has(task.name)]
        # Tasks that differ only in their seed go side by side, so that they share one study.
        missing.sort(key=lambda task: task.inputs)
        if len(self.tasks) == len(missing) == 1:
            # It has nothing to run beside, and here it can report each window.
            outcomes = iter([work.search(missing[0], partial(self.progress, "Searching"))])
        else:
            self.progress("Searching", len(self.tasks) - len(missing), len(self.tasks))
            outcomes = executor.map(work.search, missing, sum(map(work.estimated_seconds, missing)))
        for done, (name, outcome) in enumerate(outcomes, len(self.tasks) - len(missing) + 1):
            if isinstance(outcome, str):
                self._failures[name] = outcome
            else:
                self.folder.save(name, outcome)
            self.folder.note_event(f"{'failed' if isinstance(outcome, str) else 'searched'}: {name}")
            self.progress("Searching", done, len(self.tasks))

    def _luck_test(self, task: Task) -> LuckTest:
        outcome = self.folder.record(task.name, Outcome)
        return LuckTest(task, outcome, self.folder.shuffles(task.name), self._most[task.name])

    def _shuffle(self, executor: Executor) -> None:
        tasks = [task for task in self.tasks if self._most[task.name] and not self._luck_test(task).result]
        running: dict[str, LuckTest] = {}

        def waiting() -> Iterator[LuckTest]:
            for task in tasks:
                running[task.name] = self._luck_test(task)
                yield running[task.name]

        done, total = 0, sum(self._most[task.name] for task in tasks)
        least_seconds = ENOUGH_MATCHES * sum(map(work.estimated_seconds, tasks))
        if tasks:
            self.progress("Luck test", 0, total)
        for name, number, sharpe in executor.map(work.shuffle, jobs(waiting()), least_seconds):
            if isinstance(sharpe, str):
                self._failures.setdefault(name, sharpe)
                if failed := running.pop(name, None):
                    failed.issued = failed.most
            elif test := running.get(name):
                test.receive(number, sharpe)
                self.folder.save_shuffles(name, test.sharpes)
                if test.result:
                    done += running.pop(name).most
                    self.folder.note_event(f"tested against {len(test.sharpes)} shuffles: {name}")
                self.progress("Luck test", done + sum(len(test.sharpes) for test in running.values()), total)

    def _judge(self) -> Iterator[dict[str, object]]:
        """Save each verdict, corrected over all results, and yield the summary's rows."""
        tested = {
            task.name: result
            for task in self.tasks
            if self._most[task.name] and (result := self._luck_test(task).result)
        }
        adjusted = dict(zip(tested, holm([p_value for p_value, _ in tested.values()])))
        for task in self.tasks:
            outcome = self.folder.record(task.name, Outcome)
            if task.name in tested:
                p_value, shuffles = tested[task.name]
                judged = {
                    "p_value": p_value,
                    "p_adjusted": adjusted[task.name],
                    "verdict": verdict(
                        adjusted[task.name],
                        outcome.out_of_sample.sharpe,
                        outcome.buy_and_hold.sharpe,
                        outcome.doubt,
                    ),
                    "shuffled_sharpes": self.folder.shuffles(task.name)[:shuffles],
                    "settings": task.settings,
                }
                if any(getattr(outcome, name) != value for name, value in judged.items()):
                    outcome = outcome.model_copy(update=judged)
                    self.folder.save_verdict(task.name, outcome)
            yield summary_row(outcome, task.point)
