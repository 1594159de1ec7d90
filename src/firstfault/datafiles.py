"""Loads TOML into typed structs, with errors that name the file, the place and the reason."""

import codecs
import os
from typing import Any, TypeVar

import msgspec

from firstfault.errors import FirstfaultError

T = TypeVar("T")


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Parse a file as editors save it: UTF-8 or UTF-16, with or without a byte-order mark."""
    import rtoml

    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise FirstfaultError(f"{path}: {error.strerror}") from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return rtoml.loads(data.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeError:
        raise FirstfaultError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except rtoml.TomlParsingError as error:
        raise FirstfaultError(f"{path}: not valid TOML: {' '.join(str(error).split())}") from None


def convert(data: Any, shape: type[T], where: str) -> T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise FirstfaultError(f"{where}: {error}") from None


def packaged(module_file: str, folder: str) -> list[str]:
    """The TOML files in a folder beside a module, in a fixed order."""
    root = os.path.join(os.path.dirname(module_file), folder)
    return [os.path.join(root, name) for name in sorted(os.listdir(root)) if name.endswith(".toml")]
