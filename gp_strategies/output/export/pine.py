"""A rule as a TradingView strategy in Pine Script v6."""

from collections.abc import Iterator

from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.predicates import LEVELS
from gp_strategies.features.values import Arithmetic, Indicator, Lag, Value
from gp_strategies.output.export.origin import title
from gp_strategies.output.export.pine_library import functions_for
from gp_strategies.output.export.pine_orders import orders
from gp_strategies.output.export.program import Level, Program, heading, tolerance_code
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

ARITHMETIC = {"+": "excess({}, -({}))", "-": "excess({}, {})", "*": "{} * {}", "/": "ratio({}, {})"}

SCRIPT = """\
//@version=6
{heading}
// Exported by gp-strategies. It decides at a bar's close, and orders fill at the next open.
{caveats}strategy("{title}", overlay = true, initial_capital = {trading.cash!r},
     margin_long = 0, margin_short = 0,
     commission_type = strategy.commission.{commission}, commission_value = {charge:.15g},
     risk_free_rate = {risk_free_percent:.15g})

int LONG = 1
int CLOSE_LONG = -1
int SHORT = -2
int CLOSE_SHORT = 2
int FLAT = 3
int HOLD = 0
{level_names}
{functions}{body}

{orders}
"""


def render(saved: Strategy) -> str:
    program = Program(saved, "Pine Script", SPELLING)
    program.refuse(*program.beyond_one_chart())
    trading, body = program.settings.trading, "\n".join(_body(program))
    rate = trading.fee + trading.slippage
    fixed_only = trading.fixed_fee and not rate
    has_levels = any(isinstance(value, Level) for value in program.variables)
    return SCRIPT.format(
        heading=heading(saved, "//"),
        caveats="".join(f"// {caveat}\n" for caveat in _caveats(program)),
        title=title(saved)[:100].replace("\\", "\\\\").replace('"', '\\"'),
        trading=trading,
        commission="cash_per_order" if fixed_only else "percent",
        charge=trading.fixed_fee if fixed_only else 100 * rate,
        risk_free_percent=100 * trading.risk_free,
        level_names="".join(f"int {name} = {n}\n" for n, name in enumerate(LEVELS)) if has_levels else "",
        functions="".join(f"{function}\n\n" for function in functions_for(body)),
        body=body,
        orders="\n".join(orders(program)),
    )


def _caveats(program: Program) -> Iterator[str]:
    trading, limits = program.settings.trading, program.limits
    if trading.fixed_fee and (trading.fee or trading.slippage):
        yield f"Pine has one kind of commission, so the fixed fee of {trading.fixed_fee:g} is not charged."
    if trading.slippage:
        yield "Pine counts slippage in ticks, so trading.slippage is charged as part of the commission."
    if trading.borrow and program.borrows:
        yield f"Pine has no interest, so trading.borrow = {trading.borrow:g} is not charged."
    if "target" in limits and limits.keys() & {"stop", "trailing"}:
        yield "If a bar touches both the stop and the target, TradingView guesses which came first."
    if "daily" in limits:
        yield "The day ends with the session's last bar."


def _body(program: Program) -> Iterator[str]:
    """Every value is computed on every bar, before the lazy conditions read it."""
    for value, name in program.variables.items():
        yield f"{'int' if isinstance(value, Level) else 'float'} {name} = {_code(value, program)}"
    yield f"bool ready = {' and '.join(f'not na({name})' for name in program.needed) or 'true'}"
    for member, suffix in zip(program.members, program.suffixes):
        yield from (f"bool {name} = {condition}" for name, condition in member.conditions.items())
        *tested, (_, last) = member.cases
        yield f"int decision{suffix} = {'switch' if tested else last}"
        if tested:
            yield from (f"    {condition} => {word}" for condition, word in tested)
            yield f"    => {last}"
        yield f'plot(ready ? decision{suffix} : na, "Decision{suffix}", display = display.data_window)'


def _code(value: Value | Level, program: Program) -> str:
    name, window = program.name, program.settings.levels.window
    match value:
        case Indicator(called, periods):
            _refuse_longer(max(periods, default=0), LONGEST_PERIOD, str(value))
            code = f"{called}({', '.join(map(str, periods))})"
            return f"fixnan({code})" if BUILTIN[called].has_unit else f"fixnan(snapped({code}))"
        case Lag(inner, bars):
            _refuse_longer(bars, HISTORY - 1, str(value))
            return f"{name(inner)}[{bars}]"
        case Arithmetic(left, sign, right):
            return f"fixnan({ARITHMETIC[sign].format(name(left), name(right))})"
    assert isinstance(value, Level)
    _refuse_longer(window, HISTORY - 1, "levels.window")
    return f"level({name(value.value)}, {window}, {tolerance_code(value.value)})"


def _refuse_longer(bars: float, limit: int, culprit: str) -> None:
    if bars > limit:
        raise InputError(f"{culprit} is too long for Pine Script: the limit is {limit:,} bars.")
