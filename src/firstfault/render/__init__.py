"""Turns the model into text, JSON and the other formats. Renderers only read the model.

Each format is the function `write(result, options)` of the module with its name. It is given a result
that `clean` has been over, and adds the escaping of its own syntax.
"""

from collections.abc import Sequence
from importlib import import_module

import msgspec

from firstfault.model import Comparison, Grouping, Report

FORMATS = ("text", "json", "markdown", "html", "github", "junit", "sarif")

Result = Sequence[Report] | Grouping | Comparison


class Options(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "text"
    full: bool = False
    explain: bool = False
    redact: bool = True
    colour: bool = False
    width: int = 100


def render(result: Result, options: Options) -> str:
    from firstfault.render.safety import clean

    result = clean(result, redact=options.redact, keep_controls=options.format == "json")
    text: str = import_module(f"{__name__}.{options.format}").write(result, options)
    return text
