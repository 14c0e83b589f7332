"""A rule with its settings as a rule file's TOML, which every command accepts back."""

import re
import textwrap
from collections.abc import Iterator, Mapping

import tomli_w

from gp_strategies.config import Settings
from gp_strategies.rules.language import Rule, as_text

INDENT = "    "
QUOTED = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1""")
# Besides its exits, these settings change what a rule orders.
DECIDING = {"sizing": True, "levels": True, "data": {"inputs", "same_close", "delay", "offset"}}


def rule_text(rule: Rule, settings: Settings, exits: Mapping[str, object], width: int = 10**9) -> str:
    """Settings at their defaults are left out. A rule that is too long for `width` takes several lines."""
    lines = []
    for key, text in as_text(rule).items():
        if isinstance(text, str):
            lines.append(f"{key} = {_string(text, width - len(key) - 3)}")
        else:
            lines += [
                f"{key} = [",
                *(f"{INDENT}{_string(one, width - len(INDENT) - 1)}," for one in text),
                "]",
            ]
    tables = {"exits": exits} | settings.model_dump(mode="json", include=DECIDING, exclude_defaults=True)  # type: ignore[arg-type]
    return "\n".join([*lines, *_assignments(tables)])


def _assignments(tables: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    """As dotted keys, which unlike tables can follow any line."""
    for key, value in tables.items():
        name = prefix + tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{name}.")
        else:
            yield f"{name} = {written(value)}"


def written(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()


def _string(text: str, width: int) -> str:
    if len(whole := written(text)) <= width:
        return whole
    # A line break means nothing in a rule, except inside a column's name.
    unbroken = QUOTED.sub(lambda name: name[0].replace(" ", "\ue000"), text)
    lines = textwrap.wrap(
        written(unbroken)[1:-1], max(width - 6, 1), break_long_words=False, break_on_hyphens=False
    )
    return '"""' + f"\n{INDENT}".join(lines).replace("\ue000", " ") + '"""'
