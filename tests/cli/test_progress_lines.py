"""The lines that say why a first command is slow."""

import io
import logging
from contextlib import redirect_stderr

from gp_strategies.cli import _ProgressLines


def test_a_line_is_said_once_on_the_stream_that_progress_bars_put_in_place():
    handler = _ProgressLines()
    with redirect_stderr(io.StringIO()) as above_the_bars:
        for line in ("Compiling...", "Compiling...", "  done"):
            handler.handle(logging.makeLogRecord({"msg": line}))
    assert above_the_bars.getvalue() == "Compiling...\n  done\n"
