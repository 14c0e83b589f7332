"""The presets `trend` and `rotation` on real markets, beside a random search and a textbook rule."""

import sys

from common import arguments, save
from portfolios import beside_rivals, table_of

# Each market's place in the folder of prices, a preset, and the settings that its prices need.
MARKETS = [
    ("industries", "rotation", {}),
    ("futures", "trend", {"trading.fee": 0.0002}),
    ("sp500", "rotation", {"data.gaps": "skip"}),
    ("crypto/perpetuals.csv.gz", "rotation", {}),
    ("crypto/perpetuals.csv.gz", "trend", {}),
    ("universe", "rotation", {"data.gaps": "skip"}),
]

if __name__ == "__main__":
    places = dict.fromkeys(place for place, _, _ in MARKETS)
    given = arguments(__doc__, f"a folder that holds {', '.join(places)}")
    if missing := [place for place in places if not (given.prices / place).exists()]:
        sys.exit(f"Error: {given.prices} lacks {', '.join(missing)}.")

    def on_market(market):
        place, preset, settings = market
        return [{"market": place} | row for row in beside_rivals(given.prices / place, preset, settings)]

    save(given, "real_portfolios", table_of(on_market, MARKETS, given))
