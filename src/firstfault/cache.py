"""Keeps what is slow to make at each start in the user's cache folder.

An entry that is missing, stale, damaged or unwritable is only made again, so it changes no answer.
"""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress

PACKAGE = os.path.dirname(__file__)

_KEPT_ENTRIES = 24


def _folder() -> str | None:
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(folder, "firstfault") if os.path.isabs(folder) else None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


class Entry:
    """`key` is everything that the value is made from. Each installation has its own entries."""

    def __init__(self, kind: str, key: bytes) -> None:
        key += f"{sys.version}{PACKAGE!a}".encode()
        self._heading = len(key).to_bytes(8) + key
        self._name = f"{kind}-{_checksum(key).hex()}"

    def read(self) -> bytes | None:
        if folder := _folder():
            with suppress(OSError), open(os.path.join(folder, self._name), "rb") as file:
                if os.name == "posix" and os.fstat(file.fileno()).st_uid != os.geteuid():
                    return None
                heading, checksum, value = file.read(len(self._heading)), file.read(4), file.read()
                if heading == self._heading and checksum == _checksum(value):
                    return value
        return None

    def write(self, value: bytes) -> None:
        if not (folder := _folder()):
            return
        draft = os.path.join(folder, f"{self._name}.{os.urandom(4).hex()}")
        with suppress(OSError):
            os.makedirs(folder, 0o700, exist_ok=True)
            oldest_first = sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)
            for entry in oldest_first[: 1 - _KEPT_ENTRIES]:
                os.unlink(entry.path)
            with open(draft, "xb") as file:
                file.write(self._heading + _checksum(value) + value)
            os.replace(draft, os.path.join(folder, self._name))


def package_files(extension: str | tuple[str, ...], folder: str = "") -> Iterator[os.DirEntry[str]]:
    """The files of this package, or of one of its folders."""
    for entry in os.scandir(os.path.join(PACKAGE, folder)):
        if entry.name.endswith(extension):
            yield entry
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from package_files(extension, entry.path)
