"""The source of our own functions, so that an export computes with the very same code."""

import ast
import dis
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, GenericAlias, ModuleType
from typing import Any

import numpy as np

PACKAGE = __name__.partition(".")[0]


class Source:
    """What some code needs of `namespace`, and what that needs in turn. Kernels become plain Python."""

    def __init__(self, code: str, namespace: Mapping[str, Any]) -> None:
        self._imports: set[str] = set()
        self._constants: list[str] = []
        self._definitions: list[str] = []
        # The code's own names come first, since only the copies can be given others.
        wanted = [name for name in _outside_names(code) if name in namespace]
        self._named = dict.fromkeys(re.findall(r"^(?:def|class) (\w+)", code, re.MULTILINE))
        self._named |= {name: namespace[name] for name in wanted}
        for name in wanted:
            self._copy(name, namespace[name])

    @property
    def imports(self) -> str:
        """The standard library's, and then the others."""
        own = {line for line in self._imports if line.split()[1] in sys.stdlib_module_names}
        groups = [["from __future__ import annotations"], sorted(own), sorted(self._imports - own)]
        return "\n\n".join("\n".join(group) for group in groups if group)

    @property
    def constants(self) -> str:
        return "\n".join(self._constants)

    @property
    def definitions(self) -> str:
        return "\n\n\n".join(self._definitions)

    def _add(self, name: str, value: Any, module: ModuleType) -> str:
        """Gives the name that it goes by in the copy."""
        value = getattr(value, "py_func", value)
        if name in self._named and self._named[name] != value:
            return self._add(f"{value.__module__.rpartition('.')[2]}_{name}", value, module)
        if name not in self._named:
            self._named[name] = value
            if isinstance(value, GenericAlias):
                (line,) = re.findall(rf"^{name} = .*", inspect.getsource(module), re.MULTILINE)
                self._constants.append(self._with_its_needs(line, module))
            else:
                self._copy(name, value)
        return name

    def _copy(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType):
            alias = "" if name == value.__name__ else f" as {name}"
            self._imports.add(f"import {value.__name__}{alias}")
        elif isinstance(value, np.dtype):
            self._imports.add("import numpy as np")
            self._constants.append(f"{name} = np.{value!r}")
        elif not callable(value):
            self._constants.append(f"{name} = {value!r}")
        elif value.__module__.startswith(PACKAGE):
            code = self._with_its_needs(_definition(value), sys.modules[value.__module__])
            self._definitions.append(code.replace(f" {value.__name__}", f" {name}", 1))
        else:
            self._imports.add(f"from {value.__module__.lstrip('_')} import {name}")

    def _with_its_needs(self, code: str, module: ModuleType) -> str:
        """Copies what the code uses of its module, and gives the code with the names of those copies."""
        own = vars(module)
        names = {used: self._add(used, own[used], module) for used in _outside_names(code) if used in own}
        return re.sub(r"(?<![\w.])\w+(?=\()", lambda called: names.get(called[0], called[0]), code)


def _definition(value: Any) -> str:
    """Without decorators. A named tuple also loses its methods, which would bring the whole package along."""
    lines, _ = inspect.getsourcelines(value)
    tree: Any = ast.parse("".join(lines)).body[0]
    if hasattr(value, "_fields"):
        lines = lines[: max(part.end_lineno or 0 for part in tree.body if isinstance(part, ast.AnnAssign))]
    return "".join(lines[tree.lineno - 1 :]).rstrip()


def _outside_names(code: str) -> list[str]:
    names = dict.fromkeys(_looked_up(compile(code, "<export>", "exec")))
    return [name for name in names if not name.startswith("__")]


def _looked_up(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _looked_up(step.argval)
