"""Times and sizes as people write them."""

import re
from typing import NamedTuple

from firstfault import limits

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_SECONDS = {
    "": 1.0,
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_BYTES = {"": 1, "b": 1} | {
    letter + ending: base**power
    for power, letter in enumerate("kmgt", 1)
    for ending, base in (("", 1024), ("ib", 1024), ("b", 1000))
}


class Limits(NamedTuple):
    """In seconds and bytes."""

    time: float | None = None
    inactivity: float | None = None
    log: int | None = None
    memory: int | None = None


def parse_seconds(value: object) -> float:
    """`90`, `"1.5m"` or `"1h30m"`. Raises `ValueError` with the reason."""
    text = str(value).strip().lower()
    parts = re.findall(rf"{_NUMBER}\s*([a-z]*)", text, re.ASCII)
    is_whole = "".join(map("".join, parts)) == "".join(text.split())
    has_units = len(parts) == 1 or all(unit for _, unit in parts)
    if not parts or not is_whole or not has_units or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError(f'{value!r} is not a time; write it like "90s", "45m" or "1h30m"')
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if not 0 < seconds < 1e9:
        raise ValueError(f"{value!r} is out of range; for no limit, leave it out")
    return seconds


def parse_bytes(value: object) -> int:
    """`4096`, `"1MiB"` or `"2 GB"`. Raises `ValueError` with the reason."""
    match = re.fullmatch(rf"{_NUMBER}\s*([a-z]*)", str(value).strip().lower(), re.ASCII)
    if not match or match[2] not in _BYTES:
        raise ValueError(f'{value!r} is not a size; write it like "512KiB", "100MB" or "32GiB"')
    size = float(match[1]) * _BYTES[match[2]]
    if not 1 <= size < 2**62:
        raise ValueError(f"{value!r} is out of range; for no limit, leave it out")
    return int(size)


def show_seconds(seconds: float) -> str:
    for unit, size in (("h", 3600), ("m", 60)):
        if seconds % size == 0:
            return f"{seconds / size:g}{unit}"
    return f"{seconds:g}s"


def show_bytes(size: int) -> str:
    for unit, scale in (("GiB", limits.GIB), ("MiB", limits.MIB), ("KiB", limits.KIB)):
        if size >= scale:
            return f"{size / scale:.4g}{unit}"
    return f"{size}B"
