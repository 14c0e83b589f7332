"""Handing out the shuffles of many luck tests, so that workers stay busy and few shuffles are wasted."""

from collections.abc import Iterator

from gp_strategies.runs.experiment import Task
from gp_strategies.validation.luck import ENOUGH_MATCHES, Shuffles


class Underway:
    """One task's shuffles. They come back in any order, and count only in their own."""

    def __init__(self, task: Task, shuffles: Shuffles) -> None:
        self.task, self.shuffles, self.issued, self.failed = task, shuffles, len(shuffles.sharpes), False
        self._early: dict[int, float] = {}

    @property
    def is_open(self) -> bool:
        return self.issued < self.shuffles.most and not self.shuffles.settled and not self.failed

    @property
    def needs_the_next(self) -> bool:
        """Whether it will go on even if every shuffle that is under way matches."""
        return self.shuffles.matches + self.issued - len(self.shuffles.sharpes) < ENOUGH_MATCHES

    def receive(self, number: int, sharpe: float) -> None:
        self._early[number] = sharpe
        while len(self.shuffles.sharpes) in self._early:
            self.shuffles.add(self._early.pop(len(self.shuffles.sharpes)))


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
