"""A rule as a strategy class for freqtrade. Its exits go by the bot's own trades, through callbacks."""

import math
import re
import textwrap
from collections.abc import Iterator

from gp_strategies.features.values import Indicator
from gp_strategies.output.export.program import Program, heading
from gp_strategies.output.export.python_rule import SPELLING, read_function, whole_file
from gp_strategies.output.export.warm_up import LONGEST, WarmUps
from gp_strategies.rules import nodes
from gp_strategies.rules.strategy import Strategy

TIMEFRAMES = {"daily": "1d", "weekly": "1w", "monthly": "1M"}
LEVEL_EXITS = {"stop", "trailing", "target"}
SPARE_CANDLES = 30  # a flat stretch or a division by 0 repeats a value from further back

HEADING = '''\
"""A freqtrade strategy exported by gp-strategies. It needs the package ta.

Save it in user_data/strategies, and run it with --strategy EvolvedRule. Where freqtrade differs:

{differences}
"""

{heading}'''

STRATEGY = """\
from freqtrade.exchange import timeframe_to_prev_date, timeframe_to_seconds
from freqtrade.persistence import Trade
from freqtrade.strategy import IStrategy, stoploss_from_absolute


{read}


class EvolvedRule(IStrategy):
    INTERFACE_VERSION = 3
    {timeframe}
    can_short = {can_short}
    startup_candle_count = {startup}
    minimal_roi = {{}}
    stoploss = -0.99
    use_custom_stoploss = {has_stop}
    use_custom_roi = {has_target}

    def populate_indicators(self, dataframe, metadata):
        bars = dataframe.set_index("date")[["open", "high", "low", "close", "volume"]]
        reading = read(Symbols({{metadata["pair"]: bars.rename(columns=str.title)}}))
        dataframe["word"] = np.where(reading.ready[0], reading.words[0][0], HOLD)
        for name, (_, atr) in reading.limits.items():
            if atr is not None:
                dataframe[f"{{name}}_atr"] = atr[0]
        return dataframe

    def populate_entry_trend(self, dataframe, metadata):
        dataframe["enter_long"] = (dataframe["word"] == LONG).astype(int)
        dataframe["enter_short"] = (dataframe["word"] == SHORT).astype(int)
        return dataframe

    def populate_exit_trend(self, dataframe, metadata):
        dataframe["exit_long"] = dataframe["word"].isin([CLOSE_LONG, FLAT, SHORT]).astype(int)
        dataframe["exit_short"] = dataframe["word"].isin([CLOSE_SHORT, FLAT, LONG]).astype(int)
        return dataframe

    def custom_stake_amount(self, proposed_stake, **kwargs):
        return proposed_stake * {weight!r}
"""

EXITS = '''
    def confirm_trade_entry(self, pair, side, **kwargs):
        """After an exit, the rule must say something else before it may enter that side again."""
        ended = Trade.get_trades_proxy(pair=pair, is_open=False)
        last = max(ended, key=lambda trade: trade.open_date_utc, default=None)
        if last is None or last.trade_direction != side:
            return True
        candles, _ = self.dp.get_analyzed_dataframe(pair, self.timeframe)
        since = candles["date"] >= self.candle_of(last.close_date_utc, later=-1)
        return not candles.loc[since, f"enter_{{side}}"].all()

    def custom_exit(self, pair, trade, current_time, current_rate, **kwargs):
        """Time, or a price that is already past a level."""
        bars = {bars}
        if bars and current_time >= self.candle_of(trade.open_date_utc, later=bars):
            return "bars"
        side = -1 if trade.is_short else 1
        for name, price in self.exit_prices(trade).items():
            if (side if name == "target" else -side) * (current_rate - price) >= 0:
                return name
        return None

    def custom_stoploss(self, pair, trade, current_time, current_rate, after_fill, **kwargs):
        # Setting it twice in the entry's candle would make a backtest take it for one that trailed.
        if not after_fill and current_time < self.candle_of(trade.open_date_utc, later=1):
            return None
        stops = [price for name, price in self.exit_prices(trade).items() if name != "target"]
        nearest = min(stops) if trade.is_short else max(stops)
        return stoploss_from_absolute(nearest, current_rate, trade.is_short, trade.leverage)

    def custom_roi(self, pair, trade, **kwargs):
        return trade.calc_profit_ratio(self.exit_prices(trade)["target"])

    def exit_prices(self, trade):
        """A distance is a share of the price, or a multiple of the ATR at the close before the entry."""
        distances, prices = {distances}, {{}}
        side = -1 if trade.is_short else 1
        candles, _ = self.dp.get_analyzed_dataframe(trade.pair, self.timeframe)
        in_trade = candles["date"] >= self.candle_of(trade.open_date_utc)
        best = side * np.max(side * candles["close"][in_trade].to_numpy(), initial=side * trade.open_rate)
        for name, size in distances.items():
            start = unit = best if name == "trailing" else trade.open_rate
            if (atr := f"{{name}}_atr") in candles:
                if trade.get_custom_data(atr) is None:  # saved, as a long trade outlasts the candles
                    trade.set_custom_data(atr, float(candles[atr][~in_trade].iloc[-1]))
                unit = trade.get_custom_data(atr)
            prices[name] = start + (side if name == "target" else -side) * size * unit
        return prices

    def candle_of(self, time, later=0):
        """When the candle that holds this time opened, or one that many later."""
        step = pd.Timedelta(seconds=timeframe_to_seconds(self.timeframe))
        return timeframe_to_prev_date(self.timeframe, time) + later * step
'''


def render(saved: Strategy) -> str:
    program = Program(saved, "freqtrade", SPELLING)
    program.refuse(*program.beyond_one_chart(), *_inexpressible(program))
    sizing, limits, timeframe = program.settings.sizing, program.limits, _timeframe(saved)
    if limits and timeframe in ("1w", "1M"):  # freqtrade counts these from another day than they open on
        program.refuse("exits on weekly or monthly bars")
    code = STRATEGY.format(
        read=read_function(program),
        timeframe=f'timeframe = "{timeframe}"' if timeframe else "# Set the timeframe in the configuration.",
        can_short=nodes.SHORT in program.words,
        startup=_startup_candles(program),
        has_stop="stop" in limits or "trailing" in limits,
        has_target="target" in limits,
        weight=min(sizing.size, sizing.leverage),
    )
    if limits:
        distances = {name: size for name, (size, _) in limits.items() if name in LEVEL_EXITS}
        code += EXITS.format(bars=program.settings.exits.bars, distances=distances)
    differences = "\n".join(
        textwrap.fill(text, 108, initial_indent="- ", subsequent_indent="  ")
        for text in _differences(program)
    )
    return whole_file(HEADING.format(differences=differences, heading=heading(saved, "#")), code)


def _inexpressible(program: Program) -> Iterator[str]:
    sizing = program.settings.sizing
    if len(program.members) > 1:
        yield "a committee"
    yield from (f"sizing.{name}" for name in ("volatility", "band") if getattr(sizing, name) is not None)
    if sizing.rebalance != "bar":
        yield "sizing.rebalance"
    if min(sizing.size, sizing.leverage) > 1:
        yield "a sizing.size above 1"
    if "daily" in program.limits:
        yield "exits.daily"


def _startup_candles(program: Program) -> int:
    warm_ups = WarmUps(program.settings.levels.window)
    needs = {value: warm_ups.of(value) for value in program.variables}
    program.refuse(
        *(
            f"{value}, which depends on more than the last {LONGEST:,} candles"
            for value, candles in needs.items()
            if isinstance(value, Indicator) and math.isinf(candles)
        )
    )
    return int(max(needs.values(), default=0)) + SPARE_CANDLES


def _timeframe(saved: Strategy) -> str | None:
    size = str(saved.record.get("bar_size"))
    found = re.fullmatch(r"([0-9]+)-(second|minute|hour|day)", size)
    return f"{found[1]}{found[2][0]}" if found else TIMEFRAMES.get(size)


def _differences(program: Program) -> Iterator[str]:
    limits = program.limits
    yield (
        "Cash, fees and order types are the configuration's. To trade as the backtest did, use one pair, "
        '"max_open_trades": 1 and "stake_amount": "unlimited". A timeframe, stoploss or minimal_roi there '
        "overrides this file's."
    )
    yield (
        "Warm-up: a backtest trades only after startup_candle_count candles, which is long enough for "
        "exponential averages to settle. The bot refuses more candles than the exchange can serve."
    )
    yield "The calendar and the clock are those of the candle's open, in UTC."
    yield "freqtrade always has a stop, so a trade also ends at a loss of 99%."
    if nodes.SHORT in program.words:
        yield (
            'Shorts need "trading_mode": "futures", which has funding fees and liquidation. On a spot market '
            "freqtrade refuses to load this file; with can_short = False it would trade only the longs."
        )
    if limits.keys() & LEVEL_EXITS:
        yield (
            "Stops and targets are measured from the trade's own entry price, and stops are rounded to a "
            "tick. The bot watches them itself, so they work only while it runs, unless the configuration "
            "puts the stop on the exchange."
        )
    if "trailing" in limits:
        yield (
            "In a backtest, a candle that passes both the trailing stop and its level of the candle before "
            "fills at the earlier level, and one that also touches the target may take the target."
        )
