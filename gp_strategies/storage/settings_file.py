"""Settings as a commented TOML file."""

import textwrap

import tomli_w

from gp_strategies.config import Settings


def as_toml(settings: Settings) -> str:
    """Every setting under its description. Those that are unset are commented out."""
    lines = []
    for name, section in settings:
        lines += ["", f"# {section.__doc__}", f"[{name}]"]
        for key, value in section:
            lines += [
                "",
                *(f"# {line}" for line in textwrap.wrap(type(section).model_fields[key].description, 100)),
            ]
            lines.append(f"# {key} =" if value is None else f"{key} = {_inline(value)}")
    return "\n".join(lines[1:]) + "\n"


def _inline(value: object) -> str:
    """tomli_w gives a table a header of its own, which would capture the keys that follow."""
    if isinstance(value, dict):
        return "{" + ", ".join(tomli_w.dumps({key: item}).strip() for key, item in value.items()) + "}"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()
