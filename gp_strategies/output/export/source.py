"""The source of our own functions, so that an export computes with the very same code."""

import ast
import inspect
from collections.abc import Callable, Iterable
from typing import Any


def source_of(functions: Iterable[Callable[..., Any]]) -> list[str]:
    """Definitions of the functions, undecorated, each after the functions and numbers that it uses."""
    definitions = []
    for function in functions:
        lines, _ = inspect.getsourcelines(function)
        (tree,) = ast.parse("".join(lines)).body
        assert isinstance(tree, ast.FunctionDef)
        for name in _outside_names(tree):
            value = function.__globals__.get(name)
            if inspect.isfunction(value):
                definitions += source_of([value])
            elif isinstance(value, int | float):
                definitions.append(f"{name} = {value!r}")
        definitions.append("".join(lines[tree.lineno - 1 :]).rstrip())
    return list(dict.fromkeys(definitions))


def _outside_names(function: ast.FunctionDef) -> list[str]:
    names = [
        part
        for line in [*function.args.defaults, *function.body]
        for part in ast.walk(line)
        if isinstance(part, ast.Name)
    ]
    local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    local |= {parameter.arg for parameter in function.args.args}
    return [name.id for name in names if name.id not in local]
