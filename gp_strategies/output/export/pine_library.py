"""The Pine Script functions that indicators' translations call.

Pine's own averages start differently from ta's, and its sums skip undefined values, so we bring our own.
A function that keeps history must run on every bar: never call one after `?`, `and` or `or`, which are lazy.
Nor on a function's last line, where PineTS loses the history of the arguments.
"""

import inspect
import re
from collections.abc import Iterator

from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN

HELPERS = """\
ratio(float above, float below) =>
    math.sign(below) == 0 ? na : above / below

// a less b, and exactly 0 if they are within 1e-12 of each other, relatively.
excess(float a, float b) =>
    math.abs(a - b) * 1e12 <= math.abs(b) ? 0.0 : a - b

above(float a, float b, float relative, float absolute) =>
    a - b > relative * math.abs(b) + absolute

// A value that misses a number of four decimals only by rounding noise becomes that number.
snapped(float x) =>
    float near = math.round(x * 1e4) / 1e4
    math.abs(x - near) * 1e9 < 1 + math.abs(near) ? near : x

xor(bool a, bool b) =>
    a != b

trueRange(float most, float least) =>
    excess(math.max(most, nz(close[1], most)), math.min(least, nz(close[1], least)))

percentChange(float x, int n) =>
    (x - x[n]) / x[n] * 100

// Undefined if any of the n values is.
total(float x, int n) =>
    float result = 0.0
    for lag = 0 to n - 1
        result += x[lag]
    result

// Measured from the latest value, so that the mean of equal values is exact.
mean(float x, int n) =>
    float excess = 0.0
    for lag = 0 to n - 1
        excess += x[lag] - x
    x + excess / n

deviation(float x, int n) =>
    float centre = mean(x, n)
    float squares = 0.0
    for lag = 0 to n - 1
        squares += math.pow(excess(x[lag], centre), 2)
    math.sqrt(squares / n)

top(float x, int n) =>
    float result = x
    for lag = 0 to n - 1
        result := math.max(result, x[lag])
    result

bottom(float x, int n) =>
    float result = -top(-x, n)
    result

// Bars since the highest of the last n + 1 values. The oldest of equal ones counts.
peakAge(float x, int n) =>
    float peak = x
    float age = 0.0
    for lag = 1 to n
        if excess(x[lag], peak) >= 0
            peak := x[lag]
            age := lag
    na(x[n]) ? na : age

// Starts from the first value, and is undefined until the nth.
smooth(float x, float weight, int n) =>
    var float average = na
    average := na(average) ? x : average + weight * (x - average)
    na(x[n - 1]) ? na : average

expMean(float x, int n) =>
    float result = smooth(x, 2.0 / (n + 1), n)
    result

// Starts from the mean of the first n values.
wilder(float x, int n) =>
    float seed = mean(x, n)
    var float average = na
    average := na(average) ? seed : average + (x - average) / n
    average

// Starts from 50. An undefined value changes nothing.
thirds(float x) =>
    var float average = 50.0
    average := na(x) ? average : average + (x - average) / 3
    na(x) ? na : average

byVolume(float x, int n) =>
    float result = ratio(total(x * nz(volume), n), total(nz(volume), n))
    result

onceTraded(float x) =>
    ta.cum(nz(volume)) > 0 ? x : na

// 0 to 4: the fifth of the previous n values' range in which x lies.
level(float x, int n, float relative, float absolute) =>
    float least = ta.lowest(x[1], n)
    float most = ta.highest(x[1], n)
    float span = most - least
    float slack = relative * math.max(math.abs(least), math.abs(most)) + absolute
    float rise = 5 * (x - least + slack)
    int fifth = rise >= 4 * span ? 4 : rise >= 3 * span ? 3 : rise >= 2 * span ? 2 : rise >= span ? 1 : 0
    na(x[n]) ? na : span <= slack and math.abs(x - least) <= slack ? 2 : fifth"""
HELPER_NAMED = {re.findall(r"^\w+", text, re.MULTILINE)[0]: text for text in HELPERS.split("\n\n")}
CALL = re.compile(r"(?<![\w.])(\w+)\(")


def functions_for(code: str) -> list[str]:
    """The helpers and indicators that the code calls, each after those that it calls itself."""
    return list(dict.fromkeys(_called(code)))


def _called(code: str) -> Iterator[str]:
    for name in dict.fromkeys(CALL.findall(code)):
        if text := _translation(name) if name in BUILTIN else HELPER_NAMED.get(name):
            yield from _called(text.partition("=>")[2])
            yield text


def _translation(name: str) -> str:
    definition = BUILTIN[name]
    if definition.pine is None:
        raise InputError(
            f"{name} has no faithful translation to Pine Script. Export the rule to python instead."
        )
    periods = ", ".join(f"int {period}" for period in definition.periods)
    *steps, result = inspect.cleandoc(definition.pine).splitlines()
    return "\n    ".join([f"{name}({periods}) =>", *steps, f"float result = {result}", "result"])
