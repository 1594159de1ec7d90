"""Keeps our compiled regular expressions in the user's cache: compiling them is a third of a short run.

`re` has no public way to store a compiled pattern, so this takes the two steps of `re.compile` itself.
Where a Python does not give the very same pattern that way, `re.compile` is used.
"""

import marshal
import re
import sys
import zlib
from functools import cache
from importlib import import_module
from typing import Any, AnyStr

from firstfault.cache import Entry

_MOST_KEPT = 4_000  # more than we have, so only the patterns of older versions are lost
_PROBE = r"(?i)(?P<name>[a-c]+?)\s(\d|$)"

_ENTRY = Entry("patterns", b"zlib")
_new: dict[tuple[str | bytes, int], bytes] = {}


def precompiled(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """The same as `re.compile`, for a pattern that holds nothing from a log."""
    key = (source, int(flags))
    if code := _stored().get(key):
        return _assemble(source, marshal.loads(zlib.decompress(code)))
    if not _is_supported():
        return re.compile(source, flags)
    parts = _translate(source, int(flags))
    _new[key] = zlib.compress(marshal.dumps(parts))  # all are read at each start, and few are used
    return _assemble(source, parts)


def keep_new() -> None:
    """For the end of a run, or of a worker's batch."""
    if _new:
        if len(stored := _stored()) >= _MOST_KEPT:
            stored.clear()
        stored |= _new
        _new.clear()
        _ENTRY.write(marshal.dumps(stored))


@cache
def _stored() -> dict[tuple[str | bytes, int], bytes]:
    stored = _ENTRY.read()
    return marshal.loads(stored) if stored else {}


def _translate(source: str | bytes, flags: int) -> tuple[Any, ...]:
    tree = import_module("re._parser").parse(source, flags)
    code = import_module("re._compiler")._code(tree, flags)
    numbers = tree.state.groupdict
    names = {number: name for name, number in numbers.items()}
    count = tree.state.groups
    return (
        int(tree.state.flags),
        list(map(int, code)),
        count - 1,
        numbers,
        tuple(map(names.get, range(count))),
    )


def _assemble(source: AnyStr, parts: tuple[Any, ...]) -> re.Pattern[AnyStr]:
    pattern: re.Pattern[AnyStr] = sys.modules["_sre"].compile(source, *parts)
    return pattern


@cache
def _is_supported() -> bool:
    try:
        ours, theirs = _assemble(_PROBE, _translate(_PROBE, 0)), re.compile(_PROBE)
    except (ImportError, KeyError, AttributeError, TypeError, RuntimeError):
        return False
    return ours == theirs and (ours.groups, ours.groupindex) == (theirs.groups, theirs.groupindex)
