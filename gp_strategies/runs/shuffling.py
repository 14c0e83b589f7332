"""Handing out the shuffles of many luck tests, so that workers stay busy and few shuffles are wasted."""

from collections.abc import Iterator

from gp_strategies.runs.experiment import Task
from gp_strategies.validation.arrivals import Arrivals
from gp_strategies.validation.luck import ENOUGH_MATCHES, Shuffles


class Underway(Arrivals):
    """One task's shuffles, and how many of them were handed out."""

    def __init__(self, task: Task, shuffles: Shuffles) -> None:
        super().__init__(shuffles)
        self.task, self.issued, self.failed = task, len(shuffles.sharpes), False

    @property
    def is_open(self) -> bool:
        return self.issued < self.shuffles.most and not self.shuffles.settled and not self.failed

    @property
    def needs_the_next(self) -> bool:
        """Whether it will go on even if every shuffle that is under way matches."""
        return self.shuffles.matches + self.issued - len(self.shuffles.sharpes) < ENOUGH_MATCHES


def jobs(waiting: Iterator[Underway]) -> Iterator[tuple[Task, int]]:
    """Shuffles that are sure to count come first. Only when there are none does a worker run on a guess."""
    active: list[Underway] = []
    while True:
        active = [test for test in active if test.is_open]
        chosen = next((test for test in active if test.needs_the_next), None)
        if chosen is None and (another := next(waiting, None)):
            active.append(another)
        elif active:
            chosen = chosen or active[0]
            chosen.issued += 1
            yield chosen.task, chosen.issued - 1
        else:
            return
