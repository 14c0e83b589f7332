"""The variants that the lists in a rule's text stand for."""

import ast
import itertools
import math
from collections.abc import Mapping
from typing import Any

from gp_strategies.errors import InputError
from gp_strategies.features.indicators.computing import refuse_slow
from gp_strategies.rules.language import Rule, predicates_in
from gp_strategies.rules.parsing import LABEL, RULE_KEYS, from_text, member_texts
from gp_strategies.rules.syntax import MAX_CHARACTERS, each_choice, lists_in, syntax_tree

MAX_VARIANTS = 10_000
MAX_CHARACTERS_IN_ALL = 20 * MAX_CHARACTERS


def variants_in(table: Mapping[str, Any], times: int = 1) -> list[Rule]:
    """Every rule that the keys of a rule file give. Each will be tried `times`, which the limit counts."""
    pieces = _pieces(on_one_line(table))
    trees = {}
    for place, piece in enumerate(pieces):
        if "[" in piece:
            with syntax_tree(piece, "rule") as trees[place]:
                pass
    count = times * math.prod(len(part.elts) for tree in trees.values() for part in lists_in(tree))
    if not count:
        raise InputError("The rule has an empty list.")
    if count > MAX_VARIANTS or count * sum(map(len, pieces)) > MAX_CHARACTERS_IN_ALL:
        raise InputError(
            f"The lists are over the limit of {MAX_VARIANTS:,} variants, "
            f"or of {MAX_CHARACTERS_IN_ALL:,} characters for them all."
        )
    if not any(map(lists_in, trees.values())):
        return [from_text(table)]
    choices = [
        [ast.unparse(chosen) for _, chosen in each_choice(trees[place])] if place in trees else [piece]
        for place, piece in enumerate(pieces)
    ]
    rules = list(dict.fromkeys(from_text({"rule": " ".join(parts)}) for parts in itertools.product(*choices)))
    indicators = (one for rule in rules for predicate in predicates_in(rule) for one in predicate.indicators)
    refuse_slow(indicators, "the variants")
    return rules


def on_one_line(table: Mapping[str, Any]) -> str:
    given = {key: table[key] for key in RULE_KEYS if key in table}
    match given:
        case {"rule": text} if len(given) == 1:
            return str(text)
        case {"rules": list(texts)} if len(given) == 1:
            return " | ".join(map(str, texts))
    return "; ".join(f"{label}: {text}" for label, text in given.items())


def _pieces(text: str) -> list[str]:
    """The expressions in a rule's text, and the labels and bars between them."""
    pieces = []
    for member in member_texts(text):
        parts = LABEL.split(member)
        parts[1::2] = [f"; {label}:" for label in parts[1::2]]
        pieces += ["|", *parts]
    return pieces[1:]
