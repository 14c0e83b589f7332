"""Argument parsing. Commands import their work when they run, so that `--help` starts at once."""

import gc
import logging
import signal
import sys

from gp_strategies.cli import checking, comparing, evolving, replaying, setup, signalling
from gp_strategies.cli.options import app
from gp_strategies.errors import InputError, RunError

__all__ = ["app", "checking", "comparing", "evolving", "main", "replaying", "setup", "signalling"]


class _ProgressLines(logging.Handler):
    """Says each line once, however many workers send it."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) not in self._said:
            self._said.add(line)
            # Progress bars replace sys.stderr while they show, to keep such lines above them.
            print(line, file=sys.stderr)


def main() -> None:
    """Exit status: 0 done, 2 bad input, 1 anything else."""
    # Raising lets `with` blocks end the workers and release the run folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make many objects that live to the end. Collecting among them is a quarter of a short command.
    gc.set_threshold(500_000)
    for stream in (sys.stdout, sys.stderr):
        # A redirected export must be UTF-8, whatever the system's code page.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")  # type: ignore[union-attr]
    progress = logging.getLogger("gp_strategies")
    progress.handlers = [_ProgressLines()]
    progress.setLevel(logging.INFO)
    try:
        app(prog_name="gp-strategies")
    except (InputError, RunError, OSError, MemoryError) as error:
        print(f"Error: {error or 'out of memory.'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()
