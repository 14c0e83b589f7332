"""Errors whose message is written for the user."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The prices, settings or rule can't be used as given. The command exits with status 2.

    >>> gps.load_prices("missing.csv")
    Traceback (most recent call last):
    gp_strategies.errors.InputError: ...missing.csv...
    """


class RunError(RuntimeError):
    """Good input, but the work failed: a dead worker, a refused download. The command exits with 1.

    >>> issubclass(gps.RunError, RuntimeError)
    True
    """


def unknown(kind: str, name: str, known: Iterable[str], advice: str = "") -> InputError:
    """The error for a name that isn't among `known`, suggesting the nearest."""
    spellings = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(name.lower(), spellings, n=1)
    hint = f"Did you mean {spellings[nearest[0]]}?" if nearest else f"Known: {', '.join(spellings.values())}."
    return InputError(f"Unknown {kind} {name[:80]!r}. {hint} {advice}".rstrip())
