"""A rule as a Python module that needs only pandas and ta."""

from collections.abc import Callable, Iterator

from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.indicators.computing import filled
from gp_strategies.features.indicators.ties import above, snapped, with_exact_ties
from gp_strategies.features.predicates import LEVELS
from gp_strategies.features.readings import levels
from gp_strategies.market.halts import halted
from gp_strategies.output.export.program import Program, heading, tolerance_code
from gp_strategies.output.export.source import source_of
from gp_strategies.rules import nodes
from gp_strategies.rules.strategy import Strategy

SPELLING = {
    nodes.AND: " & ",
    nodes.OR: " | ",
    nodes.XOR: "{} ^ {}",
    nodes.NOT: "~{}",
    nodes.TRUE: "np.True_",
    nodes.FALSE: "np.False_",
}

MODULE = '''\
"""A trading rule exported by gp-strategies. It decides at a bar's close, for the next open.

`bars` is a DataFrame with Open, High, Low, Close and Volume, oldest bar first.
"""

{heading}

{imports}

CASH, FEE, FIXED_FEE = {trading.cash!r}, {trading.fee!r}, {trading.fixed_fee!r}
LONG, CLOSE_LONG, HOLD = 1.0, 0.0, np.nan
{level_names}

def positions(bars: pd.DataFrame) -> pd.Series:
    """Whether to be long after each close."""
    return pd.Series(decisions(bars), bars.index, name="long").ffill() == LONG


def decisions(bars: pd.DataFrame) -> np.ndarray:
    """LONG, CLOSE_LONG or HOLD at each close. The first case that holds counts."""
    bars = bars.filter(["Open", "High", "Low", "Close", "Volume"]).astype(float).assign(Time=bars.index)
    bars = with_exact_ties(bars.reset_index(drop=True))
{body}
    return np.where(ready, np.select(*zip(*cases, strict=True)), HOLD)


def orders(bars: pd.DataFrame) -> np.ndarray:
    """The decisions, with any that a halt would hold up moved to the close before trading resumes."""
    idle = pd.Series(halted(bars.reindex(columns=["High", "Low", "Close", "Volume"])))
    waiting = pd.Series(decisions(bars)).groupby((~idle).cumsum()).ffill()
    return waiting.mask(idle.shift(-1, fill_value=False)).to_numpy()


{functions}def strategy() -> type:
    """The rule as a Strategy class for backtesting.py."""
    from backtesting import Strategy

    class Rule(Strategy):
        decided = None  # orders made beforehand, because FractionalBacktest rescales the prices

        def init(self) -> None:
            if self.decided is None:
                self.decided = orders(self.data.df)
            self.act(0)  # next() is not called on the first bar

        def next(self) -> None:
            self.act(len(self.data) - 1)

        def act(self, bar: int) -> None:
            if self.decided[bar] == CLOSE_LONG:
                self.position.close()
            elif self.decided[bar] == LONG and not self.position and self.equity > FIXED_FEE:
                self.buy(size=min(1 - FIXED_FEE / self.equity, np.nextafter(1, 0)))

    return Rule


def backtest(bars: pd.DataFrame) -> pd.Series:
    """backtesting.py's statistics, with the rule's own cash and fees, in {trading.shares} shares."""
    from {home} import {runner}

    def commission(size: float, price: float) -> float:
        # A size below 1 is a share of the cash, from which the fixed fee is already set aside.
        return abs(size) * price * FEE + FIXED_FEE * (abs(size) >= 1)

    test = {runner}(bars, strategy(), cash=CASH, commission=commission{options})
    return test.run(decided=orders(bars))
'''
RUNNERS = {
    "whole": {"home": "backtesting", "runner": "Backtest", "options": ""},
    "fractional": {
        "home": "backtesting.lib",
        "runner": "FractionalBacktest",
        "options": ", fractional_unit=2**-30",
    },
}


def render(saved: Strategy) -> str:
    program, settings = Program(saved.rule, "Python", SPELLING), saved.settings
    needed: list[Callable[..., object]] = [BUILTIN[used.name].formula for used in program.indicators.values()]
    needed += [halted, with_exact_ties, filled, snapped, above, *([levels] if program.levels else [])]
    functions = "".join(f"{definition}\n\n\n" for definition in source_of(needed))
    return MODULE.format(
        heading=heading(saved, "#"),
        imports="import numpy as np\nimport pandas as pd" + "\nimport ta" * ("ta." in functions),
        trading=settings.trading,
        level_names=f"{', '.join(LEVELS)} = range(5)\n" * bool(program.levels),
        body="\n".join(f"    {line}" for line in _body(program, settings.levels.window)),
        functions=functions,
        **RUNNERS[settings.trading.shares],
    )


def _body(program: Program, window: int) -> Iterator[str]:
    indicators = program.indicators
    for name, indicator in indicators.items():
        arguments = ", ".join(["bars", *map(str, indicator.parameters)])
        definition = BUILTIN[indicator.name]
        values = f"filled({definition.formula.__name__}({arguments}))"
        yield f"{name} = {values}" if definition.has_unit else f"{name} = snapped({values})"
    for level, name in program.levels.items():
        yield f"{level} = levels({name}, {window}, {tolerance_code(indicators[name])})"
    yield "ready = np.full(len(bars), True)"
    yield from (f"ready &= {level} != UNDEFINED" for level in program.levels)
    yield from (f"ready &= ~np.isnan({name})" for name in program.plain)
    yield from (f"{side} = {condition}" for side, condition in program.sides.items())
    yield "cases = ["
    yield from (f"    ({condition}, {action})," for condition, action in program.cases)
    yield "]"
