"""Byte streams that never raise: damage ends the stream and leaves a warning."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from firstfault import limits

_PIECE = 64 * limits.KIB
_OUTPUT_STEP = 1 * limits.KIB


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class ByteStream:
    """A file, or something unpacked from a `parent` stream."""

    def __init__(
        self, file: Readable, *, size: int | None = None, parent: "ByteStream | None" = None
    ) -> None:
        self.file = file
        self.size = size
        self.parent = parent
        self.taken = 0  # bytes read from `file`
        self.unpacked = 0  # on the root: bytes that its members have grown to
        self._problems: list[str] = []
        self._peeked = bytearray()
        self._ended = False

    @property
    def root(self) -> "ByteStream":
        return self.parent.root if self.parent else self

    @property
    def warnings(self) -> list[str]:
        """What went wrong. An outer stream's damage explains the inner one's, so it comes alone."""
        return (self.parent.warnings if self.parent else None) or self._problems

    @property
    def exhausted(self) -> bool:
        """Whether the input has unpacked to more than is allowed for its size."""
        root = self.root
        allowed = (root.size or root.taken) * limits.UNPACKED_RATIO
        return root.unpacked > max(limits.UNPACKED_FLOOR_BYTES, allowed)

    def warn(self, problem: str) -> None:
        self._problems.append(problem)

    def peek(self, size: int) -> bytes:
        while (lacking := size - len(self._peeked)) > 0 and self.taken != self.size:
            if not (more := self._read(min(lacking, limits.MIB))):
                break
            self._peeked += more
        return bytes(memoryview(self._peeked)[:size])

    def read(self, size: int) -> bytes:
        """Up to `size` bytes; none only at the end."""
        if self._peeked:
            data = bytes(self._peeked[:size])
            del self._peeked[:size]
            return data
        return self._read(size)

    def size_to_line_end(self, size: int) -> int:
        """About `size`, but such that a read from a plain file ends with a line and needs no second copy."""
        if self.parent or self._peeked or self.size is None or self.size - self.taken <= size:
            return size
        probe = min(size, 1024)
        try:
            end = os.pread(self.file.fileno(), probe, self.taken + size - probe).rfind(b"\n")  # type: ignore[attr-defined]
        except (OSError, AttributeError):
            return size
        return size if end < 0 else size - probe + end + 1

    def _read(self, size: int) -> bytes:
        if self.size is not None:
            size = min(size, self.size - self.taken)
        if self._ended or size <= 0:
            return b""
        if self.parent and self.exhausted:
            return self._end(
                f"unpacking stopped at the limit, after {self.root.unpacked // limits.MIB:,} MiB"
            )
        try:
            data = self.file.read(size)
        except Exception as error:  # each decompressor has error types of its own
            problem = "the packed data is damaged" if self.parent else "reading failed"
            return self._end(f"{problem} after {self.taken:,} bytes ({error})")
        if not data:
            short = self.size is not None and self.taken < self.size
            return self._end(f"the input ends after {self.taken:,} of {self.size:,} bytes" if short else None)
        self.taken += len(data)
        if self.parent and self.size is None:  # a member with a size only passes its bytes through
            self.root.unpacked += len(data)
        return data

    def _end(self, problem: str | None) -> bytes:
        self._ended = True
        if problem:
            self.warn(problem)
        return b""


class Inflater:
    """Decompresses as far as the data allows; the standard file objects drop what precedes a cut."""

    def __init__(self, source: ByteStream, start: Callable[[], Any], *, joined: bool = True) -> None:
        self._source = source
        self._start = start
        self._joined = joined  # several compressed files may follow one another
        self._decoder = start()
        self._input = b""
        self._damage: Exception | None = None

    @property
    def unused(self) -> int:
        """How many bytes were taken from the source beyond the end of the data."""
        return len(self._decoder.unused_data)

    def read(self, size: int) -> bytes:
        while not self._damage:
            decoder = self._decoder
            if decoder.eof:
                rest = self._joined and (decoder.unused_data or self._source.read(_PIECE)).lstrip(b"\0")
                if not rest:
                    return b""
                self._input, self._decoder = rest, self._start()
                continue
            data, self._input = self._input or getattr(decoder, "unconsumed_tail", b""), b""
            starved = False
            if not data and getattr(decoder, "needs_input", True):
                data = self._source.read(_PIECE)
                starved = not data
            output = bytearray()
            try:
                _decompress_into(output, decoder, data, size)
            except Exception as error:  # raised once what came before it has been read
                self._damage = error
            if output:
                return bytes(output)
            if starved and not decoder.eof and not self._damage:
                raise EOFError("it is cut short")
        raise self._damage


def _decompress_into(output: bytearray, decoder: Any, data: bytes, size: int) -> None:
    """A decoder that meets damage drops the whole output of that call, and a log's end matters most."""
    if not hasattr(decoder, "copy"):
        step = size if isinstance(decoder, _Zstd) else _OUTPUT_STEP
        while len(output) < size and not decoder.eof and (data or not decoder.needs_input):
            output += decoder.decompress(data, min(step, size - len(output)))
            data = b""
        return
    before = decoder.copy()
    try:
        output += decoder.decompress(data, size)
    except Exception:
        with suppress(Exception):
            for index in range(len(data)):
                output += before.decompress(data[index : index + 1])
        del output[size:]
        raise


class _Zstd:
    """Gives zstd's decoder the output limit that the standard library's decoders have."""

    # One block of 128 KiB can be coded in a few bytes, so only small steps bound the output.
    _STEP = 256

    def __init__(self) -> None:
        import zstandard

        self._decoder = zstandard.ZstdDecompressor(max_window_size=limits.GIB).decompressobj()
        self._input = memoryview(b"")
        self._output = bytearray()

    @property
    def eof(self) -> bool:
        return self._decoder.eof and not self._output

    @property
    def needs_input(self) -> bool:
        return not self._input and not self._output

    @property
    def unused_data(self) -> bytes:
        return self._decoder.unused_data + bytes(self._input)

    def decompress(self, data: bytes, size: int) -> bytes:
        if data:
            self._input = memoryview(data)
        while self._input and len(self._output) < size and not self._decoder.eof:
            try:
                self._output += self._decoder.decompress(self._input[: self._STEP])
            except Exception:
                if not self._output:
                    raise
                break  # the next call meets the damage again
            self._input = self._input[self._STEP :]
        output = bytes(self._output[:size])
        del self._output[:size]
        return output


def decompressed(stream: ByteStream) -> ByteStream | None:
    """The content of a gzip, xz, bzip2, zstd or lz4 stream, known by its first bytes."""
    magic = stream.peek(10)
    start: Callable[[], Any]
    if magic.startswith(b"\x1f\x8b"):
        from zlib_ng import zlib_ng

        start = lambda: zlib_ng.decompressobj(wbits=31)  # noqa: E731
    elif magic.startswith(b"\xfd7zXZ\0"):
        import lzma

        start = lzma.LZMADecompressor
    elif magic.startswith(b"BZh") and magic[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        import bz2

        start = bz2.BZ2Decompressor
    elif magic.startswith(b"\x28\xb5\x2f\xfd") or (magic[1:4] == b"\x2a\x4d\x18" and magic[0] >> 4 == 5):
        start = _Zstd
    elif magic.startswith(b"\x04\x22\x4d\x18"):  # as older systemd-coredump keeps core files
        import lz4.frame

        start = lz4.frame.LZ4FrameDecompressor
    else:
        return None
    return ByteStream(Inflater(stream, start), parent=stream)
