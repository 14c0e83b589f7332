"""Indicators. A built-in one is a single decorated function in one of these modules.

Each is ta's formula where ta has one, on plain arrays. docs/indicators.md lists the differences.
"""

from gp_strategies.features.indicators import calendar, momentum, trend, volatility, volume
from gp_strategies.features.indicators.catalogue import BUILTIN, INDICATORS, Definition
from gp_strategies.features.indicators.computing import compute

__all__ = [
    "BUILTIN",
    "INDICATORS",
    "Definition",
    "calendar",
    "compute",
    "momentum",
    "trend",
    "volatility",
    "volume",
]
