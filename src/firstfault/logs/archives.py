"""Walks the members of zip and tar archives. A string among the members says what is damaged."""

import io
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple, cast

from firstfault import limits
from firstfault.logs.streams import ByteStream, Inflater

_LOCAL_HEADER = struct.Struct("<4s2xHH8xL4xHH")
_LOCAL_MAGIC = b"PK\x03\x04"


class Member(NamedTuple):
    name: str
    stream: ByteStream


def tar_members(stream: ByteStream) -> Iterator[Member | str]:
    member = None
    try:
        with tarfile.open(fileobj=cast("IO[bytes]", stream), mode="r|", bufsize=limits.MIB) as archive:
            for entry in archive:
                if entry.isfile():
                    # Reading past tarfile's own file object keeps the part of a member before a cut.
                    content = archive.extractfile(entry) if entry.issparse() else archive.fileobj
                    assert content is not None
                    member = Member(entry.name, ByteStream(content, size=entry.size, parent=stream))
                    yield member
    except (tarfile.TarError, ValueError, OverflowError) as error:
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
        if entry.is_dir() or entry.filename.startswith("__MACOSX/"):
            continue
        try:
            content = archive.open(entry)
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
        inflater = Inflater(ByteStream(file), lambda: zlib.decompressobj(wbits=-15), joined=False)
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
