"""Loads TOML into typed structs, with errors that name the file, the place and the reason."""

import codecs
import functools
import marshal
import os
import zlib
from typing import Any, TypeVar

import msgspec

from firstfault import cache
from firstfault.errors import FirstfaultError

T = TypeVar("T")

_CACHED = cache.Entry("data", b"")


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Parse a file as editors save it: UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise FirstfaultError(f"{path}: {error.strerror}") from None
    if not os.fspath(path).startswith(cache.PACKAGE + os.sep):
        return _parse(data, path)
    if (key := _key(data)) not in (parsed := _parsed_data_files()):
        parsed |= _parse_data_files()
    table: dict[str, Any] = marshal.loads(parsed[key])
    return table


def _parse(data: bytes, path: str | os.PathLike[str]) -> dict[str, Any]:
    import rtoml

    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return rtoml.loads(data.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeError:
        raise FirstfaultError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except rtoml.TomlParsingError as error:
        raise FirstfaultError(f"{path}: not valid TOML: {' '.join(str(error).split())}") from None


def _key(data: bytes) -> tuple[int, int]:
    return len(data), zlib.crc32(data)


@functools.cache
def _parsed_data_files() -> dict[tuple[int, int], bytes]:
    """Our own files, by their content. Loading the parser and parsing them is a tenth of a short run."""
    stored = _CACHED.read()
    return marshal.loads(stored) if stored else {}


def _parse_data_files() -> dict[tuple[int, int], bytes]:
    parsed = {}
    for path in cache.package_files(".toml"):
        with open(path, "rb") as file:
            data = file.read()
        parsed[_key(data)] = marshal.dumps(_parse(data, path))
    _CACHED.write(marshal.dumps(parsed))
    return parsed


def convert(data: Any, shape: type[T], where: str) -> T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise FirstfaultError(f"{where}: {error}") from None


def packaged(module_file: str, folder: str, extension: str = ".toml") -> list[str]:
    """The files of one kind in a folder beside a module, in a fixed order."""
    root = os.path.join(os.path.dirname(module_file), folder)
    names = (name for name in sorted(os.listdir(root)) if name != "__init__.py")
    return [os.path.join(root, name) for name in names if name.endswith(extension)]
