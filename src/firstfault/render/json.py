"""JSON: one line per result, with the model's field names as keys."""

from collections.abc import Sequence

import msgspec

from firstfault.render import Options, Result
from firstfault.render.safety import UNSAFE_CHARACTER, defuse_commands


def write(result: Result, options: Options) -> str:
    return "".join(map(json_line, result if isinstance(result, Sequence) else [result]))


def json_line(value: object) -> str:
    """Safe to print and to split into lines. The escapes decode to the same text."""
    text = msgspec.json.encode(value).decode()
    if not text.isprintable():
        text = UNSAFE_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return defuse_commands(text, marker="#\\u0023{}[") + "\n"
