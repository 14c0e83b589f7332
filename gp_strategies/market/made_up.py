"""The demo's portfolio: made-up symbols, since no package ships real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.market.loading import for_known_layout
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import load_all

SYMBOLS = 16
DAYS = pd.bdate_range("2008-01-01", "2019-12-31", name="Date")
DAILY = 0.01  # the volatility of a symbol's own moves
DRIFT = 0.1  # the usual size of its drift, in those volatilities
DRIFT_SPAN = 250  # the days over which a drift fades
OVERNIGHT = 0.2  # the share of a day's variance
NOTE = "These prices are made up, with trends planted in them. They say nothing about any real market."


def made_up_prices(data: Data) -> list[Prices]:
    """A rising market, in which each symbol also has a drift of its own that changes slowly."""
    rng, shape = np.random.default_rng(0), (len(DAYS), SYMBOLS)
    shocks = pd.DataFrame(rng.normal(0, DRIFT * np.sqrt(DRIFT_SPAN), shape))
    drifts = shocks.ewm(span=DRIFT_SPAN).mean().to_numpy().clip(-3 * DRIFT, 3 * DRIFT)
    betas = np.linspace(0.4, 1, SYMBOLS)

    def moves(share: float) -> np.ndarray:
        market = rng.normal(0.03 * share, np.sqrt(share), (len(DAYS), 1))
        return DAILY * (betas * market + rng.normal(drifts * share, np.sqrt(share)))

    nights, days = moves(OVERNIGHT), moves(1 - OVERNIGHT)
    closes = (nights + days).cumsum(axis=0)
    opens, wicks = closes - days, rng.exponential(DAILY / 3, (2, *shape))
    logs = {
        "Open": opens,
        "High": np.maximum(opens, closes) + wicks[0],
        "Low": np.minimum(opens, closes) - wicks[1],
        "Close": closes,
    }
    volumes = rng.integers(500_000, 1_500_000, shape)
    frames = {
        f"MADE-UP-{symbol + 1:02}": pd.DataFrame(
            {name: 100 * np.exp(log[:, symbol]) for name, log in logs.items()}, DAYS
        ).assign(Volume=volumes[:, symbol])
        for symbol in range(SYMBOLS)
    }
    return [replace(one, notes=(NOTE, *one.notes)) for one in load_all(frames, for_known_layout(data))]
