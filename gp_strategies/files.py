"""Reading text and TOML files, and writing any file whole or not at all."""

import os
import re
import tomllib
import uuid
from pathlib import Path
from typing import Any

from gp_strategies.errors import InputError

MAX_TOML_BYTES = 1_000_000
MAX_TOML_KEYS = 10_000
MAX_TOML_DEPTH = 16
# tomllib's time and memory grow with the square of a key's parts, so a long key is found beforehand.
KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{KEY_PART})[ \t]*+){{{MAX_TOML_DEPTH}}}")
# Those of the languages in columns.toml. With more to choose from, a few accents pass for Big5 or Thai.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "cp932", "cp949", "gb18030"),
)


def encoding_of(text: bytes) -> str:
    """chardet's answer for about a title and a header. More rows of digits would drown their few words."""
    import chardet

    found = chardet.detect(text, include_encodings=ENCODINGS, max_bytes=256)["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


def read_toml(path: str | Path) -> dict[str, Any]:
    """A config, rule or experiment file, in whatever encoding the editor saved it."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(MAX_TOML_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    if len(raw) > MAX_TOML_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TOML_BYTES:,} bytes for a TOML file.")
    try:
        return parse_toml(raw.decode(encoding_of(raw), "replace").removeprefix("\ufeff"), str(path))
    except InputError:
        raise
    except ValueError as error:
        hint = (
            " It holds a no-break space or a curly quote."
            if re.search(rb"\xa0|\xe2\x80[\x9c\x9d]", raw)
            else ""
        )
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Text past a limit raises an InputError that names `source`, and bad TOML a plain ValueError."""
    too_deep = InputError(f"{source} nests keys or lists beyond the limit of {MAX_TOML_DEPTH} levels.")
    if LONG_KEY.search(text):
        raise too_deep
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [table]
    keys = 0
    for _ in range(MAX_TOML_DEPTH):
        keys += sum(len(part) for part in level if isinstance(part, dict))
        if keys > MAX_TOML_KEYS:
            raise InputError(f"{source} is over the limit of {MAX_TOML_KEYS:,} keys.")
        inside = (item for part in level for item in (part.values() if isinstance(part, dict) else part))
        level = [item for item in inside if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return table


def write_atomically(path: Path, content: str | bytes) -> None:
    """A crash or a full disk leaves the old file, never half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
