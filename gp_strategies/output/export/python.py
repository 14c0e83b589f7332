"""A rule as a Python module that needs only pandas and ta."""

from gp_strategies.output.export.program import Program, heading
from gp_strategies.output.export.python_rule import SPELLING, read_function, whole_file
from gp_strategies.rules.strategy import Strategy

HEADING = '''\
"""A trading rule exported by gp-strategies. It decides at a bar's close, for the next open.

`bars` is a DataFrame of Open, High, Low, Close, Volume and any column that the rule reads, oldest first.
`inputs` holds the other series that it reads, if any, as {{"VIX": a DataFrame or a Series}}.
"""

{heading}'''

CODE = '''\
CASH = {trading.cash!r}
FEE, FIXED_FEE, SLIPPAGE = {trading.fee!r}, {trading.fixed_fee!r}, {trading.slippage!r}


{read}


def sizing(symbols: int = 1) -> Sizing:
    """A position within `band` of its wanted size is left alone. With None, it is never resized."""
    band = {band}
    return Sizing("{sizing.divide}", leverage={sizing.leverage!r}, band=band, rebalance="{sizing.rebalance}")


def instructions(bars_by_symbol: dict | pd.DataFrame, inputs: dict | None = None) -> Instructions:
    """The orders, wanted weights and exits of one account that trades all the symbols."""
    market = Symbols(bars_by_symbol, inputs)
    return instruct(market, read(market), sizing(len(market.names)), {follower})


def weights(bars_by_symbol: dict | pd.DataFrame, inputs: dict | None = None) -> pd.DataFrame:
    """The share of the equity that each symbol should have after each close. A short's is negative."""
    return instructions(bars_by_symbol, inputs).weights


def positions(bars: pd.DataFrame, inputs: dict | None = None) -> pd.Series:
    """Whether to be long after each close."""
    return (sides(bars, inputs) > 0).rename("long")


def sides(bars: pd.DataFrame, inputs: dict | None = None) -> pd.Series:
    """The side to be on after each close: 1 long, 0 flat, -1 short, or the mean of a committee's."""
    return pd.Series(decisions(bars, inputs), bars.index, name="side").ffill().fillna(0.0)


def decisions(bars: pd.DataFrame, inputs: dict | None = None) -> np.ndarray:
    """The side that each close asks for, or NaN to keep the position."""
    return instructions({{"": bars}}, inputs).decisions[""].reindex(bars.index).to_numpy()


def orders(bars: pd.DataFrame, inputs: dict | None = None) -> np.ndarray:
    """The decisions, with any that a halt would hold up moved to the close before trading resumes."""
    idle = pd.Series(is_halted(bars))
    waiting = pd.Series(decisions(bars, inputs)).groupby((~idle).cumsum()).ffill()
    return waiting.mask(idle.shift(-1, fill_value=False)).to_numpy()


def strategy(inputs: dict | None = None) -> type:
    """The rule as a Strategy class for backtesting.py."""
    from backtesting import Strategy

    class Rule(Strategy):
        bars = None  # given beforehand if the Backtest rescales the prices

        def init(self) -> None:
            market = Symbols({{"": self.data.df if self.bars is None else self.bars}}, inputs)
            self.trader = Trader(market, read(market), sizing())
            self.trader.start(self)

        def next(self) -> None:
            self.trader.act(self, len(self.data) - 1)

    return Rule


def backtest(bars: pd.DataFrame, inputs: dict | None = None) -> pd.Series:
{backtest}
'''

BACKTEST = '''\
    """backtesting.py's statistics, with the rule's own cash and costs, in {shares} shares."""
    from {home} import {runner}

    def commission(size: float, price: float) -> float:
        return abs(size) * price * (FEE + SLIPPAGE) + FIXED_FEE

    rule = strategy(inputs)
    rule.bars = bars
    # The orders keep to the leverage, so the broker's own limit is put out of their way.
    return {runner}(bars, rule, cash=CASH, commission=commission, margin=1e-6{options}).run()'''
RUNNERS = {
    "whole": {"home": "backtesting", "runner": "Backtest", "options": ""},
    "fractional": {
        "home": "backtesting.lib",
        "runner": "FractionalBacktest",
        "options": ", fractional_unit=2**-30",
    },
}


def render(saved: Strategy) -> str:
    program = Program(saved, "Python", SPELLING)
    code = CODE.format(
        trading=program.settings.trading,
        sizing=program.settings.sizing,
        read=read_function(program),
        band=program.band if program.resizes else f"{program.band} if symbols > 1 else None",
        follower="with_exits" if program.limits else "without_exits",
        backtest=_backtest(program),
    )
    return whole_file(HEADING.format(heading=heading(saved, "#")), code)


def _backtest(program: Program) -> str:
    trading = program.settings.trading
    if trading.borrow and program.borrows:
        reason = "charges no interest, and the rule has trading.borrow"
    elif trading.fixed_fee and program.resizes:
        reason = "would charge trading.fixed_fee for each lot of a resized position"
    else:
        return BACKTEST.format(shares=trading.shares, **RUNNERS[trading.shares])
    return f'    raise NotImplementedError("backtesting.py {reason}.")'
