"""Shuffles come back from the workers in any order, and count only in their own."""

from gp_strategies.validation.luck import Shuffles


class Arrivals:
    def __init__(self, shuffles: Shuffles) -> None:
        self.shuffles, self._early = shuffles, dict[int, float]()

    def receive(self, number: int, sharpe: float) -> None:
        self._early[number] = sharpe
        while len(self.shuffles.sharpes) in self._early:
            self.shuffles.add(self._early.pop(len(self.shuffles.sharpes)))
