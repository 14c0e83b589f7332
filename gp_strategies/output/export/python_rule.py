"""The part that the Python and freqtrade exports share: `read`, and the code that it needs."""

from collections.abc import Iterator
from typing import Any

from gp_strategies.config import Data
from gp_strategies.config.values import duration
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.indicators.ties import above
from gp_strategies.features.predicates import LEVELS
from gp_strategies.features.values import Arithmetic, Column, Indicator, Lag, OnInput, Rank, Value
from gp_strategies.output.export.copied import broker, ordering, values
from gp_strategies.output.export.program import Level, Program, tolerance_code
from gp_strategies.output.export.source import Source
from gp_strategies.rules import nodes

SPELLING = {
    nodes.AND: " & ",
    nodes.OR: " | ",
    nodes.XOR: "{} ^ {}",
    nodes.NOT: "~{}",
    nodes.TRUE: "np.True_",
    nodes.FALSE: "np.False_",
}


def whole_file(heading: str, code: str) -> str:
    """`code`, with a copy of all that it uses of ours."""
    namespace: dict[str, Any] = {name: number for number, name in enumerate(LEVELS)}
    namespace |= {leaf.word: leaf.meaning for leaf in nodes.LEAVES} | {"above": above}
    namespace |= {definition.formula.__name__: definition.formula for definition in BUILTIN.values()}
    for module in (values, ordering, broker):
        namespace |= vars(module)
    source = Source(code, namespace)
    divider = "# The rest is gp-strategies' own code, copied."
    top = f"{heading}\n\n{source.imports}\n\n{source.constants}"
    return f"{top}\n\n{code}\n\n{divider}\n\n\n{source.definitions}\n"


def read_function(program: Program) -> str:
    lines = [
        '"""The rule. Each value is by symbol and slot, and the first case that is true counts."""',
        *_body(program),
    ]
    return "\n    ".join(["def read(market: Symbols) -> Reading:", *lines])


def _body(program: Program) -> Iterator[str]:
    for source in dict.fromkeys(value.input for value in program.variables if isinstance(value, OnInput)):
        yield f"input_{source} = input_named(market, {source!r})"
    for value, name in program.variables.items():
        yield f"{name} = {_code(value, program)}"
    for member, suffix in zip(program.members, program.suffixes):
        yield from (f"{name} = {condition}" for name, condition in member.conditions.items())
        yield f"words{suffix} = first_true("
        yield "    market,"
        yield from (f"    ({condition}, {word})," for condition, word in member.cases)
        yield ")"
    yield f"ready = defined({', '.join(['market', *program.needed])})"
    sizing, scale = program.settings.sizing, repr(program.settings.sizing.size)
    if program.volatility:
        year = program.settings.trading.bars_per_year
        scale = f"scale_for(market, {sizing.volatility!r}, {program.volatility}, bars_a_year={year!r})"
    limits = ", ".join(f'"{name}": ({size!r}, {atr})' for name, (size, atr) in program.limits.items())
    words = ", ".join(f"words{suffix}" for suffix in program.suffixes)
    yield f"return Reading([{words}], ready, scale={scale}, limits={{{limits}}})"


def _code(value: Value | Level, program: Program, market: str = "market") -> str:
    name = program.name
    match value:
        case Indicator(called, periods):
            arguments = ", ".join([market, BUILTIN[called].formula.__name__, *map(str, periods)])
            return f"indicator({arguments}, snap={not BUILTIN[called].has_unit})"
        case Column(header):
            return f"column({market}, {header!r})"
        case OnInput(source, inner):
            own = _code(inner, program, f"input_{source}")
            return f"as_known(market, input_{source}, {own}, {_timing(source, program.settings.data)})"
        case Lag(inner, bars):
            return f"lag(market, {name(inner)}, {bars})"
        case Arithmetic(left, sign, right):
            return f'arithmetic(market, {name(left)}, "{sign}", {name(right)})'
        case Rank(inner, as_percentile):
            return (
                f"{'percentile' if as_percentile else 'rank'}(market, {name(inner)}, {tolerance_code(inner)})"
            )
    window = program.settings.levels.window
    return f"level(market, {name(value.value)}, {window}, {tolerance_code(value.value)})"


def _timing(source: str, data: Data) -> str:
    delay, offset = (
        next((duration(text).total_seconds() for name, text in table.items() if name.upper() == source), None)
        for table in (data.delay, data.offset)
    )
    return f"same_close={source in map(str.upper, data.same_close)}, delay={delay or 0}, offset={offset}"
