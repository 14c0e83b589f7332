"""Typed results that are saved and printed as JSON."""

import math

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def spoken(time: str) -> str:
    """An ISO time as it reads in a sentence."""
    return time.replace("T", " ").removesuffix(":00")
