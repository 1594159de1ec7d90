"""Finds the readers: the `READERS` of each module in a family's folder, the tables, and plug-ins."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from itertools import chain

import msgspec
from msgspec.structs import replace

from firstfault import datafiles
from firstfault.formats.index import readers_in
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.reader import Reader
from firstfault.reading.table.engine import Table
from firstfault.reading.table.schema import Format, FormatFile

ENTRY_POINT_GROUP = "firstfault.readers"
_HERE = os.path.dirname(__file__)
_DATA = os.path.join(_HERE, "data")
# Among readers of one priority, an earlier family gets a line first. Any other family stands between.
_FIRST = ("native", "clusters", "python", "julia", "languages", "builds", "tools")
_LAST = ("ci", "generic")


def tables() -> dict[str, list[Table]]:
    """The formats in `data/FAMILY/*.toml`, by family."""
    return {
        family: [table for file in _table_files(family) for table in _tables_in(file)]
        for family in _folders(_DATA)
    }


@cache
def _tables_in(path: str) -> list[Table]:
    """The tests check them, so start-up need not."""
    formats = datafiles.convert(datafiles.read_toml(path), FormatFile, path).format
    return [Table(format, _our_tables) for format in formats]


def _our_tables() -> Iterator[Table]:
    return chain.from_iterable(tables().values())


@cache
def built_in() -> dict[str, list[Reader]]:
    """Our own readers, by family: the parsers, then the tables."""
    files: defaultdict[str, list[str]] = defaultdict(list)
    for family in set(_folders(_HERE)) - {"data", "shared"}:
        files[family] += datafiles.packaged(__file__, family, ".py")
    for family in _folders(_DATA):
        files[family] += _table_files(family)
    families = (*_FIRST, *sorted(set(files).difference(_FIRST, _LAST)), *_LAST)
    readers = readers_in([file for family in families for file in files[family]], _readers_of)
    return {family: [reader for file in files[family] for reader in readers[file]] for family in families}


@cache
def _readers_of(file: str) -> Sequence[Reader]:
    if file.endswith(".toml"):
        return [reader for table in _tables_in(file) for reader in table.readers()]
    module = os.path.relpath(file, _HERE).removesuffix(".py").replace(os.sep, ".")
    return getattr(import_module(f"{__package__}.{module}"), "READERS", ())


def users_tables(formats: Iterable[Format]) -> list[Table]:
    """They may use each other's frames, and ours."""
    theirs: list[Table] = [
        Table(format, lambda: chain(theirs, _our_tables()), untrusted=True) for format in formats
    ]
    return theirs


def _table_files(family: str) -> list[str]:
    return datafiles.packaged(__file__, os.path.join("data", family))


def _folders(path: str) -> list[str]:
    return sorted(entry.name for entry in os.scandir(path) if entry.is_dir() and entry.name[0].isalpha())


@cache
def plug_ins() -> tuple[list[Reader], list[str]]:
    """Other packages' readers, and a warning for each plug-in that cannot be used."""
    readers: list[Reader] = []
    warnings: list[str] = []
    if not _may_have_plug_ins():
        return readers, warnings
    from importlib.metadata import entry_points

    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            loaded = entry.load()
            offered = [loaded] if isinstance(loaded, Reader) else list(loaded)
            for reader in offered:
                _check(reader)
        except Exception as error:
            warnings.append(f"the plug-in {entry.name} could not be loaded: {type(error).__name__}: {error}")
        else:
            readers += (replace(reader, read=partial(_checked, reader)) for reader in offered)
    return readers, warnings


def _check(reader: object) -> None:
    if not isinstance(reader, Reader):
        raise TypeError(f"expected a Reader, got {type(reader).__name__}")
    triggers = reader.triggers
    if isinstance(triggers, str) or not all(text and not {"\0", "\n"} & set(text) for text in triggers):
        raise ValueError("triggers must be a tuple of non-empty strings, each within one line")


def _checked(reader: Reader, cursor: Cursor) -> Iterator[Finding | Mark]:
    """A value of the wrong type fails here, where the warning can name the plug-in."""
    for result in reader.read(cursor):
        msgspec.convert(msgspec.to_builtins(result), Mark if isinstance(result, Mark) else Finding)
        yield result


def _may_have_plug_ins() -> bool:
    """A quick look, since importing `importlib.metadata` takes longer than reading a small log."""
    for folder in sys.path:
        try:
            names = os.listdir(folder or ".")
        except NotADirectoryError:
            return True
        except OSError:
            continue
        for name in names:
            if name.endswith((".dist-info", ".egg-info")):
                try:
                    with open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                        if ENTRY_POINT_GROUP.encode() in file.read():
                            return True
                except OSError:
                    continue
    return False
