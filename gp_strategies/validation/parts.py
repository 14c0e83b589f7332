"""Each symbol of a portfolio under the shared rules, in an account of its own."""

from dataclasses import replace

from gp_strategies.features.bits import pack, unpack
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.trading.desk import Desk, Stint
from gp_strategies.trading.metrics import Metrics
from gp_strategies.validation.outcome import Stock
from gp_strategies.validation.walk_forward import Walk


def on_its_own(walk: Walk, symbol: int) -> Stock | None:
    """None if the symbol can't trade out of sample."""
    study, (start, end) = walk.study, walk.study.plan.out_of_sample
    prices, slots = study.market.prices[symbol], study.market.slots[symbol]
    first, last = study.market.bars(symbol, max(start, study.joins[symbol]), end)
    if first >= last:
        return None

    def own(stint: Stint) -> Stint:
        return replace(
            stint,
            decisions=pack(
                unpack(stint.decisions[:, :, symbol : symbol + 1], len(study.market.times))[..., slots]
            ),
            first=min(max(first, int(slots.searchsorted(stint.first))), last),
            ready=slots.searchsorted(stint.ready[symbol : symbol + 1]),
        )

    desk = Desk(Features(Market((prices,)), study.features.level_window), study.settings)
    ours, theirs = Metrics.side_by_side(
        desk.ledger(list(map(own, walk.stints)), last), desk.buy_and_hold(first, last)
    )
    return Stock(symbol=prices.symbol, out_of_sample=ours, buy_and_hold=theirs)
