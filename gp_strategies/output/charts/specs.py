"""Every chart, as a Vega-Lite specification that names its tables and holds no data.

Users' text reaches a chart only as data, never in an expression or a field's name.
"""

from typing import Any

from gp_strategies.output.charts import bands

Spec = dict[str, Any]
Tip = tuple[str, str, str]  # a field, its title and its format

BLUE, GREY, GREEN, RED, INK, MUTED = "#1f5fbf", "#98a1ae", "#1a8a4a", "#cf4436", "#1b2430", "#556070"
AMBER, PURPLE = "#c98a0c", "#7a4fc0"
FILLS = {
    "Buy": (GREEN, "triangle-up"),
    "Sell": (AMBER, "triangle-down"),
    "Short": (RED, "triangle-down"),
    "Cover": (PURPLE, "triangle-up"),
}
THEME = {
    "font": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        **dict.fromkeys(("labelColor", "titleColor"), MUTED),
        **dict.fromkeys(("domainColor", "tickColor"), "#c9cfd8"),
        "gridColor": "#e9ecf0",
        "labelFontSize": 11,
        "titleFontWeight": "normal",
    },
    "axisX": {"grid": False, "labelSeparation": 8},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6, "tickCount": 5},
    "legend": {"orient": "top", "offset": 8, "labelFontSize": 12, "labelColor": INK, "symbolStrokeWidth": 3},
    "title": {"anchor": "start", "fontSize": 15, "color": INK, "subtitleColor": MUTED, "offset": 10},
}

# Times are the exchange's clock. Drawing them as UTC keeps the reader's time zone out of it.
TIME = {
    "field": "time",
    "type": "temporal",
    "title": None,
    "scale": {"type": "utc", "domainRaw": {"expr": "zoom"}},
}
TIME_AXIS = {
    "tickCount": {"expr": "width / 90"},
    "format": {"quarter": "%b %Y", "month": "%b %Y", "date": "%b %d", "hours": "%H:%M", "minutes": "%H:%M"},
}
WHOLE_NUMBERS = {"tickMinStep": 1, "labelExpr": "datum.value % 1 ? '' : format(datum.value, ',d')"}
UTC_DATE = {"type": "temporal", "timeUnit": "utcyearmonthdate", "format": "%Y-%m-%d"}
ZOOM = {"name": "zoom", "value": None}  # the first and last time shown, which the page's script sets
IN_VIEW = {"filter": "!zoom || inrange(datum.time, zoom)"}  # so that the y axis follows the zoom
HOVER = {
    "name": "hover",
    "select": {
        "type": "point",
        "encodings": ["x"],
        "nearest": True,
        "on": "pointermove",
        "clear": "pointerout",
    },
}


def equity(scale: str) -> Spec:
    names = {"strategy": "Strategy", "buy_and_hold": "Buy-and-hold"}
    colour = _word("line") | _colours(dict(zip(names.values(), (BLUE, GREY))), symbol="stroke")
    lines = [
        _over_time("line", field, ",.6~r", scale, {"color": colour}, strokeWidth=1.5)
        | {"transform": [IN_VIEW, {"calculate": repr(name), "as": "line"}]}
        for field, name in reversed(names.items())
    ]
    tips = [(field, name, ",.2f") for field, name in names.items()]
    numbers = {
        "data": {"name": "windows"},
        "mark": {"type": "text", "align": "left", "dx": 4, "y": 9, "color": MUTED, "clip": True},
        "encoding": {"x": TIME, "text": {"field": "label"}},
    }
    return _time_chart(300, [numbers, *lines, _cursor(*tips, ("position", "Invested", ".0%"))])


def drawdown() -> Spec:
    layers = [
        _over_time("area", "buy_and_hold_drawdown", ".1~%", color=GREY, opacity=0.35),
        _over_time("line", "drawdown", ".1~%", color=BLUE, strokeWidth=1.2),
        _cursor(("drawdown", "Strategy", ".1%"), ("buy_and_hold_drawdown", "Buy-and-hold", ".1%")),
    ]
    return _time_chart(130, layers)


def exposure() -> Spec:
    """Longs above the axis and shorts below it, as shares of the equity."""
    below = {"transform": [IN_VIEW, {"calculate": "-datum.short", "as": "below"}]}
    layers = [
        _over_time("area", "long", ".0%", color=GREEN, opacity=0.6, interpolate="step-after"),
        _over_time("area", "below", ".0%", color=RED, opacity=0.6, interpolate="step-after") | below,
        _cursor(("long", "Long", ".0%"), ("short", "Short", ".0%")),
    ]
    return _time_chart(130, layers)


def held() -> Spec:
    """A row for each symbol, with a bar wherever it was long or short."""
    symbol = _word("symbol") | {"sort": None, "axis": {"minExtent": 52, "labelLimit": 80, "grid": True}}
    dates = [
        {"field": field, "title": title, **UTC_DATE} for field, title in (("time", "From"), ("end", "To"))
    ]
    bars = {
        "data": {"name": "held"},
        "mark": {"type": "bar", "clip": True, "aria": False, "opacity": 0.8},
        "encoding": {
            "x": TIME | {"axis": TIME_AXIS},
            "x2": {"field": "end"},
            "y": symbol,
            "color": _word("side") | _colours({"Long": GREEN, "Short": RED}),
            "tooltip": [_word("symbol", "Symbol"), _word("side", "Side"), *dates],
        },
    }
    # Unseen, it stretches the axis over the same dates as the other charts.
    dated = {
        "transform": [
            {"aggregate": [{"op": op, "field": "time", "as": op} for op in ("min", "max")]},
            {"fold": ["min", "max"], "as": ["which", "time"]},
        ],
        "mark": {"type": "rule", "opacity": 0, "aria": False, "clip": True},
        "encoding": {"x": TIME},
    }
    height = {"name": "height", "expr": "15 * data('held')[0].symbols"}
    return _time_chart(15, [dated, bars]) | {"params": [ZOOM, height]}


def years() -> Spec:
    tips = [_word("year", "Year")] + [
        _number(field, f"{title}, %", "+.1f")
        for field, title in (("strategy", "Strategy"), ("buy_and_hold", "Buy-and-hold"), ("lead", "Lead"))
    ]
    bars = {
        "mark": {"type": "bar", "color": {"expr": f"datum.lead < 0 ? '{RED}' : '{GREEN}'"}, "opacity": 0.8},
        "encoding": {
            "x": _word("year") | {"axis": {"labelAngle": 0, "labelOverlap": "greedy"}},
            "y": _number("lead", "Return less buy-and-hold's, %"),
            "tooltip": tips,
        },
    }
    return _chart(170, [bars]) | {"data": {"name": "years"}}


def price(scale: str) -> Spec:
    orders = {"field": "order", "type": "nominal", "title": None}
    colours, shapes = zip(*FILLS.values())
    fills = {
        "data": {"name": "fills"},
        "transform": [IN_VIEW, {"joinaggregate": [{"op": "count", "as": "crowd"}]}],
        "mark": {
            "type": "point",
            "filled": True,
            "opacity": 0.9,
            "tooltip": _time_tooltip("datum", ("price", "Fill", ",.6~r")),
            "size": {"expr": "clamp(9000 / datum.crowd, 14, 80)"},
        },
        "encoding": {
            "x": TIME,
            "y": {"field": "price", "type": "quantitative"},
            "color": orders | _colours(dict(zip(FILLS, colours))),
            "shape": orders | {"scale": {"domain": list(FILLS), "range": list(shapes)}},
        },
    }
    line = _over_time("line", "close", ",.6~r", scale, color=MUTED, strokeWidth=1)
    return _time_chart(240, [line, _cursor(("close", "Close", ",.6~r")), fills])


def histogram(measure: str, counted: str) -> Spec:
    """Counts in `bins`, and a line for the value in `marker`."""
    bars = {
        "data": {"name": "bins"},
        "mark": {"type": "rect", "color": GREY, "stroke": "white"},
        "encoding": {
            "x": {
                **_number("low", measure),
                "scale": {"zero": False, "padding": 40, "nice": False},
                "axis": {"tickCount": 6},
            },
            "x2": {"field": "high"},
            "y": _number("count", counted) | {"axis": WHOLE_NUMBERS},
            "y2": {"datum": 0},
            "tooltip": [
                _number("low", "From", ".2f"),
                _number("high", "To", ".2f"),
                _number("count", counted),
            ],
        },
    }
    at = {"x": _number("value", measure)}
    line = {"mark": {"type": "rule", "color": BLUE, "strokeWidth": 2}, "encoding": at}
    label = {
        "mark": {"type": "text", "color": BLUE, "fontWeight": "bold", "y": -8},
        "encoding": at | {"text": {"field": "label"}},
    }
    return _chart(200, [bars, line, label]) | {"data": {"name": "marker"}}


def by_generation(field: str, title: str, mean: str | None = None) -> Spec:
    """A line for each series of the `log`, and a dashed one for the population's `mean`."""
    legend = {
        "title": None,
        "orient": "bottom",
        "columns": 7,
        "symbolType": "stroke",
        "labelFontSize": 11,
        "columnPadding": 6,
    }
    shared = {
        "x": _number("generation", "Generation") | {"axis": WHOLE_NUMBERS, "scale": {"nice": False}},
        "y": _number(field, title) | {"scale": {"zero": False}},
        "color": _word("series") | {"sort": None, "scale": {"scheme": "tableau10"}, "legend": legend},
    }
    tips = [_word("series", "Search"), _number("generation", "Generation"), _number(field, title, ",.2~f")]
    layers = [
        {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": shared},
        {
            "mark": {"type": "circle", "size": 12, "opacity": 1, "stroke": "transparent", "strokeWidth": 10},
            "encoding": shared | {"tooltip": [*tips, _word("best_rule", "Best rule")]},
        },
    ]
    if mean:
        dashed = {"type": "line", "strokeWidth": 1, "strokeDash": [3, 3], "opacity": 0.6}
        layers.insert(0, {"mark": dashed, "encoding": shared | {"y": _number(mean, title)}})
    source = {"data": {"name": "log"}, "transform": [{"filter": f"isValid(datum.{field})"}]}
    return _chart(190, layers) | source


def spread(table: str) -> Spec:
    """Each group's median lead over buy-and-hold, between its quartiles."""
    group = _word("group") | {"sort": None, "axis": {"labelLimit": 150, "grid": True}}
    lead = _number("sharpe_lead", "Sharpe ratio less buy-and-hold's") | {
        "axis": {"tickCount": 6},
        "scale": {"padding": 16, "nice": False},
    }
    quartiles = {"x": lead | {"field": "sharpe_lead_q1"}, "x2": {"field": "sharpe_lead_q3"}, "y": group}
    tips = [_word("group", "Group"), _number("sharpe_lead", "Median", "+.2f"), _number("runs", "Runs")]
    layers: list[Spec] = [
        {"mark": {"type": "rule", "color": GREY}, "encoding": {"x": {"datum": 0, "type": "quantitative"}}},
        {"mark": {"type": "rule", "color": "#b5cbee", "strokeWidth": 8}, "encoding": quartiles},
        {
            "mark": {"type": "circle", "color": BLUE, "size": 80, "opacity": 1},
            "encoding": {"x": lead, "y": group, "tooltip": tips},
        },
    ]
    height = {"name": "height", "expr": f"24 * length(data('{table}'))"}
    return _chart(24, layers) | {"data": {"name": table}, "params": [height]}


def _chart(height: int, layers: list[Spec]) -> Spec:
    fitted = {"width": "container", "autosize": {"type": "fit-x", "contains": "padding"}}
    return {**fitted, "height": height, "config": THEME, "layer": layers}


def _time_chart(height: int, layers: list[Spec]) -> Spec:
    bands = {
        "data": {"name": "windows"},
        "mark": {
            "type": "rect",
            "color": "#7f9cc9",
            "opacity": {"expr": "datum.number % 2 ? 0 : 0.1"},
            "clip": True,
        },
        "encoding": {"x": TIME, "x2": {"field": "end"}},
    }
    return _chart(height, [bands, *layers]) | {"data": {"name": "account"}, "params": [ZOOM]}


def _over_time(
    mark: str, field: str, form: str, scale: str = "linear", more: Spec | None = None, **style: Any
) -> Spec:
    # One width for the labels keeps the charts' time axes under each other.
    axis = {"format": form, "minExtent": 52, "labelOverlap": "greedy", "labelSeparation": 4}
    axis["labelExpr"] = "datum.label && datum.value >= 1e6 ? format(datum.value, '.4~s') : datum.label"
    fitted = {"type": "log", "nice": False} if scale == "log" else {"zero": False}
    y = _number(field) | {"axis": axis, "scale": fitted}
    return {
        "transform": [IN_VIEW],
        "mark": {"type": mark, "aria": False, "strokeJoin": "round", **style},
        "encoding": {"x": TIME | {"axis": TIME_AXIS}, "y": y, **(more or {})},
    }


def _cursor(*tips: Tip) -> Spec:
    shown = {"condition": {"param": "hover", "empty": False, "value": 0.6}, "value": 0}
    # The pointer is over a cell of the nearest bar, and the cell wraps that bar's row.
    tooltip = _time_tooltip("(datum.datum || datum)", *tips)
    return {
        "name": "cursor",
        "params": [HOVER],
        "transform": [IN_VIEW],
        "mark": {"type": "rule", "color": MUTED, "aria": False, "tooltip": tooltip},
        "encoding": {"x": TIME, "opacity": shown},
    }


def _time_tooltip(row: str, *tips: Tip) -> Spec:
    time = f"replace(utcFormat({row}.time, '%Y-%m-%d %H:%M:%S'), regexp('( 00:00)?:00$'), '')"
    values = ", ".join(f"'{title}': format({row}.{field}, '{form}')" for field, title, form in tips)
    return {"expr": f"{{'Time': {time}, {values}}}"}


def _colours(colours: dict[str, str], symbol: str | None = None) -> Spec:
    legend = {"title": None} | ({"symbolType": symbol} if symbol else {})
    return {"scale": {"domain": list(colours), "range": list(colours.values())}, "legend": legend}


def _number(field: str, title: str | None = None, form: str | None = None) -> Spec:
    return {"field": field, "type": "quantitative", "title": title} | ({"format": form} if form else {})


def _word(field: str, title: str | None = None) -> Spec:
    return {"field": field, "type": "nominal", "title": title}


CHARTS: dict[str, Spec] = {
    "equity_linear": equity("linear"),
    "equity_log": equity("log"),
    "drawdown": drawdown(),
    "exposure": exposure(),
    "held": held(),
    "years": years(),
    "price_linear": price("linear"),
    "price_log": price("log"),
    "luck": histogram("Sharpe ratio", "Shuffled markets"),
    "flips": histogram("Sharpe ratio of the lead over buy-and-hold", "Random flips"),
    "fitness": by_generation("best_fitness", "Fitness", mean="mean_fitness"),
    "size": by_generation("best_tests", "Size of the rule", mean="mean_tests"),
    "train_return": by_generation("train_return_pct", "Training return, %"),
    "test_return": by_generation("test_return_pct", "Test return in hindsight, %"),
    **{f"bands_{field}": _chart(220, bands.layers(field, WHOLE_NUMBERS)) for field in bands.TITLES},
    "leads": histogram("Sharpe ratio less buy-and-hold's", "Runs"),
    **{table: spread(table) for table in ("symbols", "points", "seeds")},
}
