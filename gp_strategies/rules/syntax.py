"""Rule text as a syntax tree. It is parsed with `ast` and never evaluated."""

import ast
import copy
import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from gp_strategies.errors import InputError

MAX_CHARACTERS = 100_000
KEYWORDS = re.compile(r"\b(if|else|and|or|not|is|true|false)\b", re.IGNORECASE | re.ASCII)
QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)""")


class Misfit(Exception):
    """A part of the text that is Python, but not the rule language."""

    def __init__(self, part: ast.expr, cause: object) -> None:
        self.part, self.cause = part, cause


@contextmanager
def syntax_tree(text: str, name: str) -> Iterator[ast.expr]:
    """The text's syntax tree. A Misfit inside the block becomes an error that gives its place."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {name} is over the limit of {MAX_CHARACTERS:,} characters.")
    pieces = QUOTED.split(" ".join(text.split()))  # every second one is a column's name
    pieces[::2] = [KEYWORDS.sub(lambda word: word[0].lower(), piece) for piece in pieces[::2]]
    line = "".join(pieces)

    def refusal(column: int, cause: object) -> InputError:
        return InputError(
            f"In the {name}, at character {column + 1} ({line[column : column + 40]!r}): {cause}"
        )

    if (comment := QUOTED.sub(lambda name: " " * len(name[0]), line).find("#")) >= 0:
        raise refusal(comment, "a rule can't hold a comment.")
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
    except RecursionError:
        raise refusal(0, "it is nested too deeply.") from None


def lists_in(tree: ast.expr) -> list[ast.List]:
    return [part for part in ast.walk(tree) if isinstance(part, ast.List)]


def each_choice(tree: ast.expr) -> Iterator[tuple[tuple[int, ...], ast.expr]]:
    """Every tree that comes of replacing each list by one of its items, after the items' places."""
    lists = lists_in(tree)
    for position in itertools.product(*(range(len(part.elts)) for part in lists)):
        yield position, _chosen(tree, {part: part.elts[at] for part, at in zip(lists, position)})


def _chosen(part: ast.expr, items: dict[ast.List, ast.expr]) -> ast.expr:
    if isinstance(part, ast.List):
        return _chosen(items[part], items)
    if isinstance(part, ast.Constant | ast.Name):
        return part
    chosen = copy.copy(part)
    for name, field in ast.iter_fields(part):
        if isinstance(field, ast.expr):
            setattr(chosen, name, _chosen(field, items))
        elif name in ("args", "comparators", "values") and isinstance(field, list):
            setattr(chosen, name, [_chosen(each, items) for each in field])
    return chosen
