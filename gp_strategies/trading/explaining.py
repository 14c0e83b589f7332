"""Why a rule wants the side that it does."""

import numpy as np

from gp_strategies.features.bits import unpack
from gp_strategies.features.predicates import Predicate
from gp_strategies.records import spoken
from gp_strategies.rules import nodes
from gp_strategies.rules.language import Expression, Node, members_of, predicates_in
from gp_strategies.trading.exits import REASONS
from gp_strategies.trading.orders import Orders
from gp_strategies.trading.replay import Replay

SAYINGS = {
    nodes.LONG.meaning: "be long",
    nodes.CLOSE_LONG.meaning: "leave",
    nodes.SHORT.meaning: "be short",
    nodes.CLOSE_SHORT.meaning: "leave a short",
    nodes.FLAT.meaning: "be flat",
}
EXIT_NAMES = {
    "trailing": "trailing stop",
    "bars": "time exit",
    "daily": "end of the day",
    "delisted": "delisting",
}


class Explainer:
    """`orders` and `trades` are the desk's for the whole replay."""

    def __init__(self, replay: Replay, orders: Orders, trades: np.ndarray) -> None:
        self._replay, self._orders, self._trades = replay, orders, trades
        self._truths: dict[Expression, np.ndarray] = {}

    def is_silent(self, symbol: int, held: int) -> bool:
        """Whether the rule has never said anything to a user who is on that side."""
        heard = {1: ~nodes.LEAVE_SHORT, 0: ~0, -1: ~nodes.LEAVE_LONG}[held]
        return not (self._words(symbol) & heard).any()

    def why(self, symbol: int) -> str:
        replay, deciding, words = self._replay, self._orders.deciding, self._words(symbol)
        if replay.stint.ready[symbol] > deciding[-1]:
            return "Not all that the rule uses is defined yet."
        if deciding[-1] < replay.last:
            period = replay.settings.sizing.rebalance
            sentences = [
                f"The rule decides at each {period}'s first close, last on {self._when(deciding[-1])}."
            ]
        else:
            members = members_of(replay.rule)
            sentences = [self._said(member, symbol, own) for member, own in zip(members, words)]
            if len(members) > 1:
                sentences = [f"Member {number}: {said}" for number, said in enumerate(sentences, 1)]
        return " ".join([*sentences, *self._exited(symbol)])

    def _said(self, member: Node, symbol: int, words: np.ndarray) -> str:
        consulted = dict.fromkeys(self._consulted(member, symbol))
        reasons = "; ".join(self._replay.features.explain(predicate, symbol) for predicate in consulted)
        lead = f"{reasons}. So the rule says" if reasons else f"The rule is {member}, which always says"
        if words[-1]:
            return f"{lead} {SAYINGS[words[-1]]}."
        if not words.any():
            return f"{lead} keep the position as it is. It has never said enter or leave."
        latest = np.flatnonzero(words)[-1]
        return (
            f"{lead} keep. Its latest decision, on {self._when(self._orders.deciding[latest])}, was "
            f"to {SAYINGS[words[latest]]}."
        )

    def _exited(self, symbol: int) -> list[str]:
        trade, exits = self._trades[symbol], self._orders.exits
        if trade["timed_out"]:
            return [f"But the trade has lasted {trade['closes']} bars, so its time exit is due."]
        own = exits[(exits["symbol"] == symbol) & (exits["slot"] >= trade["entry"])]
        if trade["ordered"] or not len(own):
            return []
        reason = REASONS[own[-1]["reason"]]
        return [
            f"The {EXIT_NAMES.get(reason, reason)} ended its last trade on "
            f"{self._when(own[-1]['slot'])}, and no fresh entry has come."
        ]

    def _words(self, symbol: int) -> np.ndarray:
        """By member and deciding close."""
        replay, deciding = self._replay, self._orders.deciding
        planes = unpack(replay.stint.decisions[:, :, symbol], replay.last + 1)[..., deciding]
        words = np.packbits(planes, axis=1, bitorder="little")[:, 0].astype(int)
        return np.where(deciding >= replay.stint.ready[symbol], words, 0)

    def _consulted(self, part: Expression, symbol: int) -> list[Predicate]:
        """The predicates on the way to the last close's decision."""
        if not isinstance(part, Node) or part.op != nodes.IF:
            return predicates_in(part)
        condition, yes, no = part.args
        return predicates_in(condition) + self._consulted(
            yes if self._at_the_last_close(condition)[symbol] else no, symbol
        )

    def _at_the_last_close(self, condition: Expression) -> np.ndarray:
        if condition not in self._truths:
            replay, question = self._replay, Node(nodes.IF, (condition, Node(nodes.LONG), Node(nodes.HOLD)))
            decisions = replay.desk.stint(question, 0).decisions
            self._truths[condition] = unpack(decisions[0, 0], replay.last + 1)[:, -1]
        return self._truths[condition]

    def _when(self, slot: int) -> str:
        return spoken(self._replay.market.stamp(slot))
