"""Every setting, with its default, its limits and its description."""

from gp_strategies.config.account import Distance, Exits, Sizing, Trading
from gp_strategies.config.data import Data, Levels
from gp_strategies.config.search import MAX_INITIAL_DEPTH, Search, Validation
from gp_strategies.config.settings import PRESETS, Settings, flatten, load_settings, parse_assignment
from gp_strategies.config.values import MAX_PERIOD, Length

__all__ = [
    "MAX_INITIAL_DEPTH",
    "MAX_PERIOD",
    "PRESETS",
    "Data",
    "Distance",
    "Exits",
    "Length",
    "Levels",
    "Search",
    "Settings",
    "Sizing",
    "Trading",
    "Validation",
    "flatten",
    "load_settings",
    "parse_assignment",
]
