"""The few facts about an ELF file that symbols and tracing need. No debug information is read here."""

import mmap
import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

PT_LOAD, PT_DYNAMIC, PT_NOTE, PT_PHDR = 1, 2, 4, 6
X86, X86_64, AARCH64 = 3, 62, 183
_ET_EXEC = 2
_NT_GNU_BUILD_ID = 3


class Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int  # in the file


class Elf:
    """Get it from `open_elf`."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._order = "<" if data[5] == 1 else ">"
        self.wide = data[4] == 2
        kind, self.machine = self._unpack("HH", 16)
        self.fixed = kind == _ET_EXEC  # it is always loaded at the same address
        table, self._sections = self._unpack("QQ", 32) if self.wide else self._unpack("II", 28)
        size, count, *self._section_layout = self._unpack("5H", 54 if self.wide else 42)
        layout = "I4xQQ8xQ" if self.wide else "III4xI"
        self.segments = [Segment(*self._unpack(layout, table + index * size)) for index in range(count)]

    def _unpack(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(self._order + layout, self._data, offset)

    @property
    def base(self) -> int:
        """The address that the file gives to its own first byte."""
        return min((s.address - s.offset for s in self.segments if s.kind == PT_LOAD and s.size), default=0)

    @property
    def build_id(self) -> str | None:
        for segment in self.segments:
            position, end = segment.offset, min(segment.offset + segment.size, len(self._data))
            while segment.kind == PT_NOTE and position + 12 <= end:
                name_size, size, kind = self._unpack("III", position)
                start = position + 12 + (name_size + 3 & ~3)
                if kind == _NT_GNU_BUILD_ID and self._data[position + 12 : start] == b"GNU\0":
                    return self._data[start : start + min(size, 64)].hex()
                position = start + (size + 3 & ~3)
        return None

    def bytes_before(self, address: int, count: int) -> bytes:
        """Empty where the file has no such bytes, as in a file of debug information alone."""
        for segment in self.segments:
            if segment.kind == PT_LOAD and count <= address - segment.address <= segment.size:
                end = segment.offset + address - segment.address
                return self._data[end - count : end]
        return b""

    def section_holds(self, name: bytes, *needles: bytes) -> bool:
        size, count, names_index = self._section_layout
        layout = "I20xQQ" if self.wide else "I12xII"
        try:
            sections = [self._unpack(layout, self._sections + index * size) for index in range(count)]
            names = sections[names_index][1]
        except (struct.error, IndexError, OverflowError):
            return False
        return any(
            self._data.find(needle, offset, offset + length) >= 0
            for name_at, offset, length in sections
            if self._data[names + name_at : names + name_at + len(name) + 1] == name + b"\0"
            and offset + length <= len(self._data)
            for needle in needles
        )


@contextmanager
def open_elf(path: str) -> Iterator[Elf | None]:
    """`None` unless `path` is a readable ELF file. A device or a FIFO is never opened."""
    data = elf = None
    try:
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            elf = Elf(data) if data[:4] == b"\x7fELF" else None
    except (OSError, ValueError, IndexError, OverflowError, struct.error):
        pass
    try:
        yield elf
    finally:
        if data is not None:
            data.close()
