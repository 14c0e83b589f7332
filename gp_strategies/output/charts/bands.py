"""A line for each grid point by generation, in a band between its quartiles."""

from typing import Any

TITLES = {"best_fitness": "Fitness of the best rule", "mean_tests": "Mean size in the population"}
MOST_LINES = 10  # the colours in the scheme


def layers(field: str, generation_axis: dict[str, Any]) -> list[dict[str, Any]]:
    number = {"type": "quantitative"}
    generation, point = number | {"field": "generation", "title": "Generation"}, {"field": "point"}
    median = number | {"field": field, "title": TITLES[field]}
    legend = {"title": None, "orient": "bottom", "columns": 2, "labelLimit": 150, "symbolOpacity": 1}
    shared: dict[str, Any] = {
        "x": generation | {"axis": generation_axis, "scale": {"nice": False}},
        "y": median | {"scale": {"zero": False}},
        "color": point | {"sort": None, "scale": {"scheme": "tableau10"}, "legend": legend},
    }
    band = {"y": shared["y"] | {"field": f"{field}_q1"}, "y2": {"field": f"{field}_q3"}}
    tips = [point | {"title": "Grid point"}, generation, median | {"format": ",.2~f"}]
    marks: list[tuple[dict, dict]] = [
        ({"type": "area", "opacity": 0.15}, band),
        ({"type": "line", "strokeWidth": 1.8}, {}),
        (
            {"type": "circle", "size": 14, "opacity": 1, "stroke": "transparent", "strokeWidth": 10},
            {"tooltip": tips},
        ),
    ]
    return [{"data": {"name": "bands"}, "mark": mark, "encoding": shared | more} for mark, more in marks]
