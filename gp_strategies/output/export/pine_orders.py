"""The end of a Pine script: from its decisions to sides, exits and orders, as the desk has them."""

from collections.abc import Iterator

from gp_strategies.output.export.program import Program

DECIDES = {
    "bar": "bool decides = ready",
    "week": """\
int period = math.floor((timestamp("UTC", year, month, dayofmonth, 0, 0) / 86400000 + 3) / 7) // from Monday
bool decides = ready and (barstate.isfirst or period != period[1])""",
    "month": """\
int period = 12 * year + month
bool decides = ready and (barstate.isfirst or period != period[1])""",
}
MEMBER = """\
if decides
    said{n} := decision{n} == LONG ? 1 : decision{n} == SHORT ? -1 : 0
    barred{n} := said{n} == barred{n} ? barred{n} : 0
    bool leaves{n} = decision{n} == FLAT or decision{n} == (side{n} > 0 ? CLOSE_LONG : CLOSE_SHORT)
    side{n} := said{n} != barred{n} ? said{n} : leaves{n} ? 0 : side{n}"""
RESET = """\
if ({ended}) and side{n} == held
    side{n} := 0
    barred{n} := {barred}"""
TRADE = """\
var int held = 0 // the position's side after this bar's open
var bool entering = false
var int closes = 0
var float entryPrice = na
var float best = na
closes := entering ? 1 : closes + 1
entryPrice := entering ? open : entryPrice
best := held * math.max(held * (entering ? open : best), held * close)
bool stopped = held != 0 and strategy.position_size == 0
bool dayEnded = {day_ended}"""
BARS_A_YEAR = """\
float daysAYear = syminfo.type == "crypto" ? 365.0 : 252.0
float barsAYear = (timeframe.ismonthly ? 12.0 : timeframe.isweekly ? 52.0 : daysAYear) / timeframe.multiplier
if timeframe.isintraday
    runtime.error("On intraday bars, set trading.bars_per_year in the rule file and export it again.")"""
SIZE = """\
// The open is not yet known, so the close sizes the order. With no margin it fills after a gap too.
float kept = {closes} ? 0.0 : math.abs(strategy.position_size)
float cost = {cost:.15g} * close
bool closesAll = kept == 0 and strategy.position_size != 0
float closing = closesAll ? math.abs(strategy.position_size) * cost + {fixed!r} : 0.0
float wanted = math.min(math.abs(side) * {scale}, {leverage!r}) * math.max(strategy.equity, 0) / close
float room = math.max({leverage!r} * (strategy.equity - closing - {fixed!r}) - kept * close, 0)
float affordable = room / (close + {leverage!r} * cost)
bool asks = decides and {asks}
float more = asks and wanted > kept ? {more} : 0.0
string id = ordered > 0 ? "Long" : "Short"
if closesAll
    strategy.close_all({immediately})
if more > 0 and kept == 0
    strategy.entry(id, ordered > 0 ? strategy.long : strategy.short, qty = more)"""
RESIZE = """\
if more > 0 and kept > 0
    strategy.order(id, ordered > 0 ? strategy.long : strategy.short, qty = more)
float fewer = asks and wanted < kept ? kept - {wanted} : 0.0
if fewer > 0
    strategy.close(id, qty = fewer)"""


def orders(program: Program) -> Iterator[str]:
    yield from _sides(program)
    yield ""
    yield from _sizes(program)
    if program.limits:
        yield "entering := kept == 0 and more > 0"
        yield f"held := kept + more{' - fewer' if program.resizes else ''} > 0 ? ordered : 0"
        yield from _levels(program)


def _sides(program: Program) -> Iterator[str]:
    limits, suffixes = program.limits, program.suffixes
    total = " + ".join(f"side{n}" for n in suffixes)
    yield "// After an exit, the rule's word for that side is barred until it has said something else."
    yield from (f"var int {name}{n} = 0" for n in suffixes for name in ("side", "said", "barred"))
    yield "var int ordered = 0 // the side to be on after the next open"
    if limits:
        day_ended = "held != 0 and not stopped and session.islastbar" if "daily" in limits else "false"
        yield TRADE.format(day_ended=day_ended)
        for n in suffixes:
            yield RESET.format(ended="stopped or dayEnded", n=n, barred=f"stopped ? said{n} : 0")
        yield "ordered := stopped or dayEnded ? 0 : ordered"
    yield DECIDES[program.settings.sizing.rebalance]
    yield from (MEMBER.format(n=n) for n in suffixes)
    yield f"ordered := decides ? int(math.sign({total})) : ordered"
    if "bars" in limits:
        is_held = "held != 0 and ordered == held and not (stopped or dayEnded)"
        yield f"bool timedOut = {is_held} and closes >= {limits['bars'][0]}"
        yield from (RESET.format(ended="timedOut", n=n, barred=f"said{n}") for n in suffixes)
        yield f"ordered := not timedOut ? ordered : decides ? int(math.sign({total})) : 0"
    if len(suffixes) > 1:
        yield f"float side = ({total}) / {len(suffixes)}.0"
    yield 'plot(ordered, "Side", display = display.data_window)'


def _sizes(program: Program) -> Iterator[str]:
    sizing, trading = program.settings.sizing, program.settings.trading
    scale, is_daily = repr(sizing.size), "daily" in program.limits
    if volatility := program.volatility:
        yield f"float barsAYear = {trading.bars_per_year!r}" if trading.bars_per_year else BARS_A_YEAR
        yield f"float yearly = {volatility} / 100 * math.sqrt(barsAYear)"
        scale = f"(yearly > 0 ? {sizing.volatility!r} / yearly : 0.0)"
    rounded = ("math.floor({})" if trading.shares == "whole" else "{}").format
    yield SIZE.format(
        closes=f"{'dayEnded or ' if is_daily else ''}ordered * strategy.position_size <= 0",
        cost=trading.fee + trading.slippage,
        fixed=trading.fixed_fee,
        scale=scale,
        leverage=sizing.leverage,
        asks=f"(kept == 0 or math.abs(kept - wanted) > {program.band!r} * wanted)"
        if program.resizes
        else "kept == 0 and said != barred",
        more=rounded("math.min(wanted - kept, affordable)"),
        immediately="immediately = dayEnded" if is_daily else "",
    )
    if program.resizes:
        yield RESIZE.format(wanted=rounded("wanted"))


def _levels(program: Program) -> Iterator[str]:
    """Until the entry's price is known, a level can only be given as a number of ticks from it."""
    away = {}
    for name, base in (("stop", "entryPrice"), ("trailing", "best"), ("target", "entryPrice")):
        if name not in program.limits:
            continue
        size, atr = program.limits[name]
        if atr:
            yield f"var float {name}Away = na"
            yield f"{name}Away := entering ? {size!r} * {atr} : {name}Away"
        else:
            yield f"float {name}Away = {size!r} * (entering ? close : {base})"
        away[name] = base
    ticks, prices = [], []
    if stops := [name for name in away if name != "target"]:
        ticks.append(f"loss = {_of('min', [f'{name}Away' for name in stops])} / syminfo.mintick")
        prices.append(f"stop = held * {_of('max', [f'(held * {away[n]} - {n}Away)' for n in stops])}")
    if "target" in away:
        ticks.append("profit = targetAway / syminfo.mintick")
        prices.append("limit = entryPrice + held * targetAway")
    if away:
        yield "if entering"
        yield f'    strategy.exit("Exit " + id, id, {", ".join(ticks)})'
        yield "else if held != 0"
        yield f'    strategy.exit("Exit " + id, id, {", ".join(prices)})'


def _of(function: str, terms: list[str]) -> str:
    return terms[0] if len(terms) == 1 else f"math.{function}({', '.join(terms)})"
