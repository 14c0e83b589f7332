"""A run's luck tests: their shuffles on the workers, and their verdicts, corrected for one another."""

from collections.abc import Iterator, Sequence

from gp_strategies.errors import InputError
from gp_strategies.parallel import Executor
from gp_strategies.runs import work
from gp_strategies.runs.experiment import Task
from gp_strategies.runs.shuffling import Underway, jobs
from gp_strategies.storage.run_folder import RunFolder
from gp_strategies.validation.luck import ENOUGH_MATCHES, Shuffles, most_shuffles
from gp_strategies.validation.outcome import Outcome
from gp_strategies.validation.verdict import holm


class LuckTests:
    def __init__(self, folder: RunFolder, tasks: Sequence[Task], progress: work.Progress) -> None:
        self.folder, self.progress = folder, progress
        self._most = {
            task.name: most_shuffles(task.settings.validation, len(tasks), len(task.stocks) > 1)
            for task in tasks
        }

    def run(self, tasks: Sequence[Task], executor: Executor) -> work.Failures:
        """Each shuffle is saved as it comes back."""
        tasks = [task for task in tasks if self._most[task.name] and not self._so_far(task).settled]
        running: dict[str, Underway] = {}
        failures: work.Failures = {}

        def waiting() -> Iterator[Underway]:
            for task in tasks:
                running[task.name] = Underway(task, self._so_far(task))
                yield running[task.name]

        done, total = 0, sum(self._most[task.name] for task in tasks)
        least_seconds = ENOUGH_MATCHES * sum(map(work.estimated_seconds, tasks))
        if tasks:
            self.progress("Luck test", 0, total)
        for name, number, sharpe in executor.map(work.shuffle, jobs(waiting()), least_seconds):
            if name not in running:
                continue
            if isinstance(sharpe, InputError):
                failures[name], running.pop(name).failed = sharpe, True
                continue
            running[name].receive(number, sharpe)
            self.folder.save_shuffles(name, (shuffles := running[name].shuffles).sharpes)
            if shuffles.settled:
                done += running.pop(name).shuffles.most
                self.folder.note_event(f"tested against {len(shuffles.sharpes)} shuffles: {name}")
            self.progress(
                "Luck test", done + sum(len(one.shuffles.sharpes) for one in running.values()), total
            )
        return failures

    def judge(self, tasks: Sequence[Task]) -> Iterator[Outcome]:
        """Each task's outcome, with its verdict saved."""
        tested = {task.name: self._so_far(task) for task in tasks if self._most[task.name]}
        adjusted = dict(zip(tested, holm([shuffles.p_value for shuffles in tested.values()])))
        for task in tasks:
            outcome = self.folder.record(task.name, Outcome)
            if task.name in tested:
                judged = outcome.judged(tested[task.name], adjusted[task.name]) | {"settings": task.settings}
                if any(getattr(outcome, name) != value for name, value in judged.items()):
                    outcome = outcome.model_copy(update=judged)
                    self.folder.save_verdict(task.name, outcome)
            yield outcome

    def _so_far(self, task: Task) -> Shuffles:
        outcome = self.folder.record(task.name, Outcome)
        if outcome.is_flipped:
            outcome = self.folder.load(task.name, Outcome)
        return outcome.shuffles(self._most[task.name], self.folder.shuffles(task.name))
