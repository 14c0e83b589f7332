"""Rule text as a syntax tree. It is parsed with `ast` and never evaluated."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from gp_strategies.errors import InputError

MAX_CHARACTERS = 100_000
KEYWORDS = re.compile(r"\b(if|else|and|or|not|is|true|false)\b", re.IGNORECASE | re.ASCII)


class Misfit(Exception):
    """A part of the text that is Python, but not the rule language."""

    def __init__(self, part: ast.expr, cause: object) -> None:
        self.part, self.cause = part, cause


@contextmanager
def syntax_tree(text: str, name: str) -> Iterator[ast.expr]:
    """The text's syntax tree. A Misfit inside the block becomes an error that gives its place."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {name} is over the limit of {MAX_CHARACTERS:,} characters.")
    line = KEYWORDS.sub(lambda word: word[0].lower(), " ".join(text.split()))

    def refusal(column: int, cause: object) -> InputError:
        return InputError(
            f"In the {name}, at character {column + 1} ({line[column : column + 40]!r}): {cause}"
        )

    if "#" in line:
        raise refusal(line.index("#"), "a rule can't hold a comment.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(line, mode="eval").body
    except SyntaxError as error:
        raise refusal(max((error.offset or 1) - 1, 0), f"{error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise refusal(0, "it is nested too deeply, or is not plain text.") from None
    try:
        yield tree
    except Misfit as misfit:
        raise refusal(misfit.part.col_offset, misfit.cause) from None
