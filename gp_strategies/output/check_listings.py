"""The tables of a check, for the terminal and the report alike."""

from typing import TYPE_CHECKING, NamedTuple

from gp_strategies.output.listings import Listing, figure, percent

if TYPE_CHECKING:
    from gp_strategies.validation.checking import Checked

HOTTEST = 0.5  # the change in Sharpe ratio that gets the full colour


class Cell(NamedTuple):
    text: str
    heat: float  # from -1, much worse than the rule, to 1


def heat_map(result: "Checked") -> dict[str, list[Cell]]:
    """For each number in the rule, the Sharpe ratio a step down, as it is, and a step up."""
    own, rows = result.strategy.sharpe, dict[str, list[Cell]]()
    for one in result.neighbours:
        cells = rows.setdefault(one.moved, [Cell("", 0), Cell(figure(own), 0), Cell("", 0)])
        heat = max(-1, min((one.sharpe - own) / HOTTEST, 1))
        cells[1 + one.direction] = Cell(f"{figure(one.sharpe)} at {one.to}", heat)
    return rows


def neighbours(result: "Checked") -> Listing:
    rows = [[moved, *(cell.text for cell in cells)] for moved, cells in heat_map(result).items()]
    return Listing(("Sharpe with {this} moved", "A step down", "As it is", "A step up"), [*rows])


def parts(result: "Checked") -> Listing:
    return Listing(
        ("Part of the rule", "Sharpe without it", "It adds"),
        [(one.part, figure(one.sharpe_without), figure(one.adds, "+.2f")) for one in result.parts],
    )


def variants(result: "Checked", most: int) -> Listing:
    return Listing(
        (f"The best of {len(result.variants):,} variants", "Sharpe"),
        [(one.rule, figure(one.sharpe)) for one in result.variants[:most]],
    )


def years(result: "Checked") -> Listing:
    return Listing(
        ("Year", "Rule", "Buy-and-hold"),
        [
            (str(one.year), percent(one.return_pct), percent(one.buy_and_hold_return_pct))
            for one in result.years
        ],
    )
