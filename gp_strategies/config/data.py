"""The settings of what a rule sees."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gp_strategies.config.values import (
    MAX_PERIOD,
    Count,
    Delay,
    InputName,
    InputNames,
    Number,
    Offset,
    Section,
    Source,
    SplitKey,
    Time,
    located,
)


class Data(Section):
    """How price files are read, and which bars are traded."""

    start: Time | None = Field(None, description="First bar traded. Earlier bars still warm the indicators.")
    end: Time | None = Field(None, description="Last bar traded. A date includes its whole day.")
    adjust: bool = Field(True, description="Adjust for splits and dividends. false takes prices as they are.")
    splits: dict[SplitKey, Annotated[Number, Field(gt=0)]] = Field(
        {},
        description='Splits that the file misses, as {"MCD.1968-05-21" = 2}. '
        "A date alone is for every symbol. A ratio of 1 accepts a real move.",
    )
    gaps: Literal["stop", "skip"] = Field(
        "stop", description="At an overnight gap as large as a split's: stop, or skip that night's move."
    )
    columns: dict[str, str | int] = Field(
        {},
        description='Column names or numbers (from 1) that are not recognised, as {close = "Last"}. '
        '{symbol = "header"} reads each column as the closes of a symbol.',
    )
    date_format: str | None = Field(
        None, description='Spelling of the dates, as "%d/%m/%Y". Unset: inferred.'
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. Unset: inferred.")
    encoding: str | None = Field(None, description='Text encoding, as "cp1251". Unset: detected.')
    inputs: dict[InputName, Source] = Field(
        {},
        max_length=100,
        description='Other series that rules may read, as {VIX = "vix.csv"} for VIX.Close.',
    )
    same_close: InputNames = Field(
        [], description="Inputs whose bars close when those of the prices do, and so are known without a lag."
    )
    delay: dict[InputName, Delay] = Field(
        {}, description='How long after its period an input is published, as {CPI = "45d"}.'
    )
    offset: dict[InputName, Offset] = Field(
        {},
        description='What to add to an intraday input\'s times to get those of the prices, as {ES = "-5h"}.',
    )

    def splits_of(self, symbol: str) -> dict[str, float]:
        """A symbol's ratios by date. Its own entry outranks one for every symbol."""
        entries = [(*key.rpartition(".")[::2], ratio) for key, ratio in self.splits.items()]
        return {
            day[:10]: ratio for owner, day, ratio in sorted(entries) if owner.upper() in ("", symbol.upper())
        }


class Levels(Section):
    """The five rolling levels, VeryLow to VeryHigh."""

    window: Count = Field(
        251, ge=1, le=MAX_PERIOD, description="Previous values that span an indicator's range."
    )


def with_inputs_in(folder: Path, tables: dict[str, Any]) -> dict[str, Any]:
    """The tables of a file in `folder`, with the paths of their inputs taken as relative to it."""

    def visit(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: visit(f"{key}{name}.", item) for name, item in value.items()}
        if not key.startswith(("data.inputs.", "grid.data.inputs.")):
            return value
        if isinstance(value, list):
            return [visit(key, item) for item in value]
        return located(value, folder) if isinstance(value, str) and value.strip() else value

    return dict(visit("", tables))
