"""A rule as a TradingView strategy in Pine Script v6."""

from collections.abc import Iterator

from gp_strategies.config import Trading
from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.predicates import LEVELS
from gp_strategies.output.export.origin import title
from gp_strategies.output.export.pine_library import functions_for
from gp_strategies.output.export.program import Program, heading, tolerance_code
from gp_strategies.rules import nodes
from gp_strategies.rules.strategy import Strategy

SPELLING = {
    nodes.AND: " and ",
    nodes.OR: " or ",
    nodes.XOR: "xor({}, {})",
    nodes.NOT: "not {}",
    nodes.TRUE: "true",
    nodes.FALSE: "false",
}
HISTORY = 5_000  # bars that Pine keeps of a series
LONGEST_PERIOD = HISTORY // 4  # ULTIMATE looks back four periods

SCRIPT = """\
//@version=6
{heading}
// Exported by gp-strategies. It decides at a bar's close, and orders fill at the next open.
{caveat}strategy("{title}", overlay = true, initial_capital = {trading.cash!r}, margin_long = 0,
     commission_type = strategy.commission.{commission}, commission_value = {charge:.15g},
     risk_free_rate = {risk_free_percent:.15g})

int LONG = 1
int CLOSE_LONG = -1
int HOLD = 0
{level_names}
{functions}{body}
plot(ready ? decision : na, "Decision", display = display.data_window)

// The open is not yet known, so the close sizes the order. With margin_long = 0 it fills after a gap up too.
float shares = {shares}
if ready and decision == LONG and strategy.position_size == 0 and shares > 0
    strategy.entry("Long", strategy.long, qty = shares)
if ready and decision == CLOSE_LONG
    strategy.close("Long")
"""


def render(saved: Strategy) -> str:
    program, trading = Program(saved.rule, "Pine Script", SPELLING), saved.settings.trading
    body = "\n".join(_body(program, saved.settings.levels.window))
    fixed_only = trading.fixed_fee and not trading.fee
    caveat = (
        f"// Pine has one kind of commission, so the fixed fee of {trading.fixed_fee:g} is not charged.\n"
    )
    return SCRIPT.format(
        heading=heading(saved, "//"),
        caveat=caveat * bool(trading.fixed_fee and trading.fee),
        title=title(saved)[:100].replace("\\", "\\\\").replace('"', '\\"'),
        trading=trading,
        commission="cash_per_order" if fixed_only else "percent",
        charge=trading.fixed_fee if fixed_only else 100 * trading.fee,
        risk_free_percent=100 * trading.risk_free,
        level_names="".join(f"int {name} = {n}\n" for n, name in enumerate(LEVELS)) * bool(program.levels),
        functions="".join(f"{function}\n\n" for function in functions_for(body)),
        body=body,
        shares=_shares(trading),
    )


def _body(program: Program, window: int) -> Iterator[str]:
    """Every indicator is computed on every bar, before the lazy conditions read it."""
    indicators = program.indicators
    for name, indicator in indicators.items():
        if max(indicator.parameters, default=0) > LONGEST_PERIOD:
            raise InputError(
                f"{indicator} is too long for Pine Script: the limit is {LONGEST_PERIOD:,} bars."
            )
        values = f"{indicator.name}({', '.join(map(str, indicator.parameters))})"
        if not BUILTIN[indicator.name].has_unit:
            values = f"snapped({values})"
        yield f"float {name} = fixnan({values})"
    for level, name in program.levels.items():
        if window >= HISTORY:
            raise InputError(f"levels.window is too long for Pine Script: keep it below {HISTORY:,} bars.")
        yield f"int {level} = level({name}, {window}, {tolerance_code(indicators[name])})"
    defined = [f"not na({name})" for name in (*program.levels, *program.plain)]
    yield f"bool ready = {' and '.join(defined) or 'true'}"
    yield from (f"bool {side} = {condition}" for side, condition in program.sides.items())
    *tested, (_, last) = program.cases
    yield f"int decision = {'switch' if tested else last}"
    yield from (f"    {condition} => {action}" for condition, action in tested)
    yield from [f"    => {last}"] * bool(tested)


def _shares(trading: Trading) -> str:
    shares = f"(strategy.equity - {trading.fixed_fee!r}) / (close * (1 + {trading.fee!r}))"
    return f"math.floor({shares})" if trading.shares == "whole" else shares
