"""Turns the model into text, JSON and the other formats. Renderers only read the model."""

from collections.abc import Sequence

import msgspec

from firstfault.model import Comparison, Grouping, Report

FORMATS = ("text", "json")

Result = Sequence[Report] | Grouping | Comparison


class Options(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "text"
    full: bool = False
    explain: bool = False
    redact: bool = True
    colour: bool = False
    width: int = 100


def render(result: Result, options: Options) -> str:
    items = result if isinstance(result, Sequence) else [result]
    return "".join(msgspec.json.encode(item).decode() + "\n" for item in items)
