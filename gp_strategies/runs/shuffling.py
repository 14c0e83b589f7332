"""Handing out the shuffles of many luck tests, so that workers stay busy and few shuffles are wasted."""

from collections.abc import Iterator

from gp_strategies.runs.experiment import Task
from gp_strategies.validation.luck import ENOUGH_MATCHES, matches, settled
from gp_strategies.validation.outcome import Outcome


class LuckTest:
    """One task's shuffles. They come back in any order, and count only in their own."""

    def __init__(self, task: Task, outcome: Outcome, sharpes: list[float], most: int) -> None:
        self.task, self.real, self.sharpes, self.most = task, outcome.out_of_sample.sharpe, sharpes, most
        self._no_rule_tested = outcome.no_rule_tested
        self.issued = len(sharpes)
        self._early: dict[int, float] = {}

    @property
    def result(self) -> tuple[float, int] | None:
        """The p-value and the number of shuffles behind it."""
        return (1.0, 0) if self._no_rule_tested else settled(self.real, self.sharpes, self.most)

    @property
    def needs_the_next(self) -> bool:
        """Whether it will go on even if every shuffle that is under way matches."""
        return matches(self.real, self.sharpes).sum() + self.issued - len(self.sharpes) < ENOUGH_MATCHES

    def receive(self, number: int, sharpe: float) -> None:
        self._early[number] = sharpe
        while len(self.sharpes) in self._early and not self.result:
            self.sharpes.append(self._early.pop(len(self.sharpes)))


def jobs(waiting: Iterator[LuckTest]) -> Iterator[tuple[Task, int]]:
    """Shuffles that are sure to count come first. Only when there are none does a worker run on a guess."""
    active: list[LuckTest] = []
    while True:
        active = [test for test in active if test.issued < test.most and not test.result]
        chosen = next((test for test in active if test.needs_the_next), None)
        if chosen is None and (another := next(waiting, None)):
            active.append(another)
        elif active:
            chosen = chosen or active[0]
            chosen.issued += 1
            yield chosen.task, chosen.issued - 1
        else:
            return
