"""Walks the members of zip and tar archives. A string among the members says what is damaged."""

import copy
import io
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import IO, Any, NamedTuple, Self, cast

from firstfault import limits
from firstfault.logs.streams import ByteStream, Inflater, Readable

_LOCAL_HEADER = struct.Struct("<4s2xHH8xL4xHH")
_LOCAL_MAGIC = b"PK\x03\x04"
_DECODERS: dict[int, Callable[[], Any]] = {
    zipfile.ZIP_DEFLATED: lambda: zlib.decompressobj(wbits=-15),
    zipfile.ZIP_BZIP2: lambda: import_module("bz2").BZ2Decompressor(),  # some builds of Python lack it
}


class Member(NamedTuple):
    name: str
    stream: ByteStream


class _TarEntry(tarfile.TarInfo):
    """tarfile takes a bad header for the end of the archive, and says nothing."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(str(error)) from None


class _ZipContent:
    """zipfile drops a member's last block if the checksum is wrong, and puts no bound on bzip2's output."""

    def __init__(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> None:
        self._expected, self._checksum = entry.CRC, 0
        unchecked = copy.copy(entry)
        del unchecked.CRC
        start = _DECODERS.get(entry.compress_type) if entry.compress_size else None
        if start:
            unchecked.compress_type, unchecked.file_size = zipfile.ZIP_STORED, entry.compress_size
        file = archive.open(unchecked)
        self._file: Readable = Inflater(ByteStream(file), start, joined=False) if start else file
        # zipfile unpacks as many bytes of LZMA as it is asked to return.
        self._most = 4 * limits.KIB if entry.compress_type == zipfile.ZIP_LZMA else limits.GIB

    def read(self, size: int) -> bytes:
        data = self._file.read(min(size, self._most))
        self._checksum = zlib.crc32(data, self._checksum)
        if not data and self._checksum != self._expected:
            raise ValueError("its checksum is wrong")
        return data


def tar_members(stream: ByteStream) -> Iterator[Member | str]:
    member = None
    try:
        file = cast("IO[bytes]", stream)
        with tarfile.open(fileobj=file, mode="r|", bufsize=limits.MIB, tarinfo=_TarEntry) as archive:
            for entry in archive:
                if entry.isfile():
                    # Reading past tarfile's own file object keeps the part of a member before a cut.
                    content = archive.extractfile(entry) if entry.issparse() else archive.fileobj
                    assert content is not None
                    member = Member(entry.name, ByteStream(content, size=entry.size, parent=stream))
                    yield member
    except (tarfile.TarError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        if not (member and member.stream.warnings):  # else that member's report says so
            yield f"the tar archive is damaged ({error})"


def zip_members(stream: ByteStream) -> Iterator[Member | str]:
    if stream.parent is None and stream.size is not None:
        file = cast("IO[bytes]", stream.file)
    else:  # the index is at the end, so a pipe has to be held in memory
        file = io.BytesIO()
        while file.tell() < limits.GIB and (data := stream.read(limits.MIB)):
            file.write(data)
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        yield from _salvage(file, stream)
        return
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        if entry.filename.endswith("/") or entry.filename.startswith("__MACOSX/"):
            continue
        try:
            content = _ZipContent(archive, entry)
        except (zipfile.BadZipFile, RuntimeError, ValueError, OSError) as error:
            reason = "it is encrypted" if entry.flag_bits & 1 else error
            yield f"cannot read the member {entry.filename}: {reason}"
            continue
        yield Member(entry.filename, ByteStream(content, parent=stream))


def _salvage(file: IO[bytes], stream: ByteStream) -> Iterator[Member | str]:
    """A zip file that was cut short has lost its index, but each member still has a header."""
    stream.warn("the zip archive has lost its index, so later members may be missing")
    position, found = 0, False
    while True:
        file.seek(position)
        ahead = file.read(32 + _LOCAL_HEADER.size)  # a data descriptor may stand before the header
        start = ahead.find(_LOCAL_MAGIC)
        if start < 0 or len(ahead) < start + _LOCAL_HEADER.size:
            break
        _, flags, method, size, name_size, extra_size = _LOCAL_HEADER.unpack_from(ahead, start)
        if flags & 1 or method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            break
        file.seek(position + start + _LOCAL_HEADER.size)
        name = file.read(name_size).decode(errors="replace")
        position = file.seek(extra_size, io.SEEK_CUR)
        inflater = Inflater(ByteStream(file), _DECODERS[zipfile.ZIP_DEFLATED], joined=False)
        stored = method == zipfile.ZIP_STORED
        content = (
            ByteStream(file, size=size, parent=stream) if stored else ByteStream(inflater, parent=stream)
        )
        if not name.endswith("/"):
            found = True
            yield Member(name, content)
        while content.read(limits.MIB):
            pass
        position = position + size if stored else file.tell() - inflater.unused
    if not found:
        yield "the zip archive is damaged, and no member could be read"
