"""Turns a byte stream into chunks of whole UTF-8 lines, free of colour codes.

All of it works on a chunk at a time in native code. What differs between logs is decided once,
from the head, so that the result does not depend on where a chunk ends.
"""

import codecs
import re
from collections.abc import Iterator

import stringzilla

from firstfault import limits
from firstfault.errors import BinaryInputError
from firstfault.logs import jsonlines, pastes
from firstfault.logs.lines import decode
from firstfault.logs.pastes import CONTINUED, Filter
from firstfault.logs.streams import ByteStream
from firstfault.precompiled import precompiled

CHUNK_BYTES = 1 * limits.MIB
_SAMPLE_BYTES = 24 * limits.KIB

_ESCAPE = precompiled(
    rb"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78DEHMc])"
)
_TO_COLUMN_ONE = (b"\x1b[G", b"\x1b[0G", b"\x1b[1G")  # redraws the line, as a carriage return does
_CONTROL = bytes(set(range(32)) - set(b"\a\b\t\n\v\f\r\x0e\x0f\x1b"))

_BINARY = "not a text log (it holds binary data)"


class Decoder:
    """The text of one log, as chunks that each end with a line feed."""

    def __init__(self, name: str, stream: ByteStream) -> None:
        self._name = name
        self._stream = stream
        self._long_lines = 0
        self._has_cut = False
        sample, encoding = text_head(name, stream)
        self._wide = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
        sample = sample.removeprefix(codecs.BOM_UTF8)
        if len(sample) > _SAMPLE_BYTES:
            sample = sample[: sample.rfind(b"\n", 0, _SAMPLE_BYTES) + 1] or sample
        self._filters: list[Filter] = []
        self._splits_lines = False
        self._strays = _StrayRecords()
        for choose in (_wide_stretches, _json_lines, lambda _: self._strays, _escapes, *pastes.REPAIRS):
            if chosen := choose(sample):
                self._filters.append(chosen)
                self._splits_lines |= choose is _json_lines or choose in pastes.SPLITTING
                sample = chosen(sample)
        self.head = sample

    @property
    def has_continued_lines(self) -> bool:
        return self._splits_lines or self._strays.has_met_one

    @property
    def warnings(self) -> list[str]:
        found = list(self._stream.warnings)
        if self._long_lines or self._has_cut:
            lines = "1 line was" if self._long_lines <= 1 else f"{self._long_lines:,} lines were"
            found.append(f"{lines} longer than {limits.LINE_BYTES // limits.KIB} KiB; the middle was cut out")
        return found

    def chunks(self) -> Iterator[bytes]:
        first = True
        for chunk in self._whole_lines():
            if first:
                chunk, first = chunk.removeprefix(codecs.BOM_UTF8), False
            for apply in self._filters:
                chunk = apply(chunk)
            yield self._shorten_long_lines(chunk)

    def _whole_lines(self) -> Iterator[bytes]:
        half = limits.LINE_BYTES // 2
        unfinished, has_text = b"", False
        while data := self._stream.read(self._stream.size_to_line_end(CHUNK_BYTES)):
            has_text = has_text or data[0] != 0 or data.count(0) < len(data)
            if self._wide:
                data = self._wide.decode(data).encode()
            if end := data.rfind(b"\n") + 1:
                yield b"".join((unfinished, memoryview(data)[:end])) if unfinished else data[:end]
                unfinished = data[end:]
            else:
                unfinished += data
                if len(unfinished) > 64 * half:  # cut again and counted later, unless a filter splits it
                    self._has_cut = True
                    unfinished = unfinished[: 16 * half] + unfinished[-16 * half :]
        if unfinished and not has_text:
            raise BinaryInputError(self._name, _BINARY)
        if unfinished:
            yield unfinished + b"\n"

    def _shorten_long_lines(self, chunk: bytes) -> bytes:
        """Keep both ends: a report is often glued to the end of a huge progress bar."""
        half = limits.LINE_BYTES // 2
        parts: list[bytes] = []
        start = kept = 0
        while len(chunk) - start > limits.LINE_BYTES:
            feed = chunk.rfind(b"\n", start, start + limits.LINE_BYTES + 1)
            if feed < 0:
                feed = chunk.index(b"\n", start)
                parts += (chunk[kept : start + half], " … ".encode())
                kept = feed - half
                self._long_lines += 1
            start = feed + 1
        return b"".join((*parts, chunk[kept:])) if parts else chunk


def text_head(name: str, stream: ByteStream) -> tuple[bytes, str | None]:
    """The head as UTF-8, and the log's encoding if it is a wide one. Raises `BinaryInputError`."""
    sample = stream.peek(limits.HEAD_BYTES)
    if encoding := _wide_encoding(sample):
        sample = sample.decode(encoding, "replace").encode()
    if _is_binary(sample):
        raise BinaryInputError(name, _BINARY)
    return sample, encoding


def text_of(data: bytes) -> str:
    """A whole file, or its head, as text."""
    encoding = _wide_encoding(data[: limits.HEAD_BYTES])
    return (data.decode(encoding, "replace") if encoding else decode(data)).removeprefix("\ufeff")


def _wide_encoding(sample: bytes) -> str | None:
    if b"\0" not in sample:  # a line feed has one, so what looks like a byte-order mark is only stray bytes
        return None
    if sample.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and sample.count(0) >= sample.count(
        b"\n"
    ):
        return "utf-16"
    start = sample[:2048]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if min(even, odd) * 2 < max(even, odd) > len(start) * 0.15:
        encoding = "utf-16-le" if odd > even else "utf-16-be"
        if "\0" not in start.decode(encoding, "replace"):
            return encoding
    return None


def _is_binary(sample: bytes) -> bool:
    if sample.startswith((b"\x7fELF", b"\x89PNG", b"%PDF-")):
        return True
    # A crashed machine or a shared file system leaves runs of NUL in a log that is otherwise text.
    text = re.sub(rb"\0{32,}", b"", sample) if b"\0" in sample else sample
    if not text:
        return False  # the text may still come
    start = text[:8192]
    if len(start) - len(start.translate(None, _CONTROL)) <= max(3, len(start) * 0.05):
        return False
    # A program may have printed some of its data. It is still a log if many whole lines are text.
    lines = [line for line in text.split(b"\n") if len(line) > 8 and line.isascii()]
    clean = [len(line) for line in lines if line.translate(None, _CONTROL) == line]
    return len(clean) < 2 or sum(clean) < 0.1 * len(text)


def _wide_stretches(sample: bytes) -> Filter:
    """PowerShell's `>>` appends UTF-16 to a log that is not. Without its NULs, its ASCII can be read."""

    def narrow(chunk: bytes) -> bytes:
        if b"\0" not in chunk:
            return chunk
        return re.sub(rb"\xff\xfe(?=[^\0]\0)", b"", chunk).replace(b"\0", b"")

    return narrow


def _json_lines(sample: bytes) -> Filter | None:
    if b"{" in sample[:4096] and jsonlines.is_json_log(sample):
        return lambda chunk: jsonlines.to_text(chunk, CONTINUED)
    return None


class _StrayRecords:
    """In a CI log these start long after the head."""

    has_met_one = False

    def __call__(self, chunk: bytes) -> bytes:
        text = jsonlines.strays_to_text(chunk, CONTINUED)
        self.has_met_one |= text is not chunk
        return text


def _escapes(sample: bytes) -> Filter:
    def strip(chunk: bytes) -> bytes:
        if b"\x1b" not in chunk:
            return chunk
        for to_column_one in _TO_COLUMN_ONE:
            if stringzilla.contains(chunk, to_column_one):
                chunk = chunk.replace(to_column_one, b"\r")
        return _ESCAPE.sub(b"", chunk)

    return strip
