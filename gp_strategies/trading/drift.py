"""Whether a rule has done worse since its training than its out-of-sample record makes plausible."""

from math import sqrt
from statistics import NormalDist
from typing import Self

import pandas as pd

from gp_strategies.records import Record
from gp_strategies.rules.origin import TrackRecord
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.ratios import Ratios

# Of one look. It is low because users look every day, and at many rules.
FALSE_ALARMS = 0.01
FEWEST_BARS = 60  # below which a Sharpe ratio's error is far from normal
YEAR = pd.Timedelta(days=365.25)


class Drift(Record):
    """The Sharpe ratio since training, against the lowest that chance would explain."""

    flagged: bool
    sharpe: float
    record_sharpe: float
    lowest_plausible: float

    @classmethod
    def of(cls, since: Ledger, record: TrackRecord) -> Self | None:
        """A one-sided z-test of two Sharpe ratios. None while either rests on too few bars."""
        bars, bars_per_year = len(since.returns), since.bars_per_year
        record_bars = (record.end - record.start) / YEAR * since.market.bars_per_year
        if min(bars, record_bars) < FEWEST_BARS:
            return None
        # With the risk-free rate, a rule that has hardly traded would have a huge negative ratio.
        sharpe = float(Ratios.of(since.returns, bars_per_year, 0).sharpe()[0])
        expected = record.sharpe * sqrt(bars_per_year / record.bars_per_year)
        error = sqrt(bars_per_year * (1 / bars + 1 / record_bars))
        lowest = NormalDist(expected, error).inv_cdf(FALSE_ALARMS)
        return cls(flagged=sharpe < lowest, sharpe=sharpe, record_sharpe=expected, lowest_plausible=lowest)
