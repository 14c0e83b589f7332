"""Filling a template, and the script that draws its charts."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from gp_strategies.config import Settings
from gp_strategies.files import write_atomically
from gp_strategies.output import advice, listings, sentences
from gp_strategies.output.charts.specs import CHARTS
from gp_strategies.output.charts.tables import Table
from gp_strategies.output.export.svg import draw
from gp_strategies.output.rule_text import rule_text
from gp_strategies.output.words import in_words, sizing_in_words
from gp_strategies.storage.settings_file import as_toml

HERE = Path(__file__).parent
SCRIPTS = ("tablesort.min.js", "page.js", "zoom.js", "charts.js")
SHARED_SCRIPT = "gp-strategies-report.js"  # a name that no file of the user's has


def render(template: str, data: Mapping[str, Table], shared: bool = False, **context: Any) -> str:
    """A `shared` page lies in a task's folder, and loads its script from the run folder."""
    return (
        _templates()
        .get_template(f"{template}.html.jinja")
        .render(
            data=Markup(_script_safe_json(data)),
            script=None if shared else Markup(script()),
            shared_script=SHARED_SCRIPT,
            **context,
        )
    )


@cache
def script() -> str:
    """All that is the same for every page: the libraries, the charts' definitions and our own code."""
    vega = f"(() => {{{_vega()}\n}})();"  # or its thousands of short names become globals
    files = [(HERE / name).read_text("utf-8") for name in SCRIPTS]
    return "\n".join([vega, f"const CHARTS = {_script_safe_json(CHARTS)};", *files])


def _vega() -> str:
    """Bundling takes longer than most searches, so the result is kept in the user's cache folder."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    kept = base / "gp-strategies" / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError, UnicodeError):
        return kept.read_bytes().decode()
    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # its stub lacks the default
    if kept.is_absolute():
        with suppress(OSError):
            write_atomically(kept, bundle)
    return bundle


def _script_safe_json(value: object) -> str:
    """Without a `<`, no text can end the script element or open a comment in it."""
    return to_json(value, inf_nan_mode="null").decode().replace("<", "\\u003c")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        advice=advice, listings=listings, sentences=sentences, default_settings=Settings()
    )
    templates.filters.update(
        figure=listings.figure,
        amount=listings.amount,
        percent=listings.percent,
        when=lambda time: time[:16].replace("T", " "),
        tree=lambda rule: Markup(draw(rule)),
        words=in_words,
        sizing_words=sizing_in_words,
        rule_text=rule_text,
        toml=as_toml,
    )
    return templates
