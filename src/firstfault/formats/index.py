"""Our readers without their code or tables, so that each is loaded only when a log needs it."""

import marshal
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import asdict

from firstfault import cache
from firstfault.patterns import Pattern
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.reader import ClosingReader, Reader

Load = Callable[[str], Sequence[Reader]]


def readers_in(files: Sequence[str], load: Load) -> dict[str, Sequence[Reader]]:
    """What `load` gives for each of these files, or stand-ins that call it when they first read."""
    sources = (
        file for folder in ("formats", "reading") for file in cache.package_files((".py", ".toml"), folder)
    )
    entry = cache.Entry("readers", f"{files}{[file.stat().st_ctime_ns for file in sources]}".encode())
    if stored := entry.read():
        index = marshal.loads(stored)
        return {file: [_stand_in(load, file, *each) for each in enumerate(index[file])] for file in files}
    readers = {file: load(file) for file in files}
    entry.write(marshal.dumps({file: list(map(_as_data, found)) for file, found in readers.items()}))
    return readers


def _as_data(reader: Reader) -> tuple[bool, str, dict[str, Any]]:
    fields = asdict(reader)
    del fields["read"], fields["start"]
    return isinstance(reader, ClosingReader), reader.start.source, fields


def _stand_in(load: Load, file: str, position: int, data: tuple[bool, str, dict[str, Any]]) -> Reader:
    is_closing, start, fields = data
    kind = ClosingReader if is_closing else Reader
    return kind(start=Pattern(start), read=partial(_read, load, file, position), **fields)


def _read(load: Load, file: str, position: int, cursor: Cursor) -> Iterable[Finding | Mark]:
    return load(file)[position].read(cursor)
