"""The part of a log that is in memory: the chunk being scanned, and what readers need around it."""

from bisect import insort
from collections import deque
from collections.abc import Iterable, Iterator

import stringzilla

from firstfault import limits
from firstfault.logs.decode import Decoder
from firstfault.logs.pastes import CONTINUED


class Chunk:
    """Whole lines. `start` and `end` are offsets in the decoded log."""

    __slots__ = ("data", "end", "lines_before", "start")

    def __init__(self, data: bytes, start: int, lines_before: int) -> None:
        self.data = data
        self.start = start
        self.end = start + len(data)
        self.lines_before = lines_before


class Window:
    def __init__(self, decoder: Decoder, lines_before: int = 0) -> None:
        self._decoder = decoder
        self._source = decoder.chunks()
        self._continued = False
        self._held: deque[Chunk] = deque()
        self._recent = Chunk(b"", 0, 0)
        self._counted = (self._recent, 0, 0)  # a chunk, an offset in it, and the lines before that
        self.size = 0  # of all that was read so far
        self.lines = lines_before

    def chunks(self) -> Iterator[Chunk]:
        """Each chunk in turn. Those too far behind it are let go."""
        offset = 0
        while chunk := self.chunk_at(offset):
            while self._held[0].end <= offset - limits.LOOK_BACK_BYTES - limits.LINE_BYTES - 16:
                self._held.popleft()
            yield chunk
            offset = chunk.end

    def chunk_at(self, offset: int) -> Chunk | None:
        if self._recent.start <= offset < self._recent.end:
            return self._recent
        while offset >= self.size:
            if (data := next(self._source, None)) is None:
                return None
            self._continued = self._decoder.has_continued_lines
            self._held.append(Chunk(data, self.size, self.lines))
            self.size += len(data)
            self.lines += self._count(data, 0, len(data))
        for chunk in reversed(self._held):
            if chunk.start <= offset:
                self._recent = chunk
                return chunk
        return None

    def _count(self, data: bytes, start: int, end: int) -> int:
        """The lines of the file that start in this range, which begins at the start of a line."""
        # StringZilla is the quicker for all but a short range, or lines of a few bytes.
        if end - start < 4096 or data.count(b"\n", start, start + 1024) > 64:
            feeds = data.count(b"\n", start, end)
        else:
            feeds = stringzilla.count(data, b"\n", start, end)
        if self._continued and end > start:
            feeds -= data.count(b"\n" + CONTINUED, start, end) + data.startswith(CONTINUED, start)
        return feeds

    def number_at(self, offset: int) -> int:
        """The number of the line that starts at `offset`."""
        chunk = self.chunk_at(offset)
        assert chunk is not None
        index = offset - chunk.start
        counted, start, lines = self._counted
        if counted is not chunk:
            start, lines = 0, chunk.lines_before
        if index >= start:
            lines += self._count(chunk.data, start, index)
        else:
            lines -= self._count(chunk.data, index, start)
        self._counted = (chunk, index, lines)
        return lines + (not (self._continued and chunk.data.startswith(CONTINUED, index)))

    def has_own_number(self, offset: int) -> bool:
        return not (self._continued and self.bytes_at(offset, 1) == CONTINUED)

    def line_at(self, offset: int) -> tuple[bytes, int, bool] | None:
        """The line that starts at `offset`, where the next starts, and whether it has a number of its own."""
        chunk = self._recent if self._recent.start <= offset < self._recent.end else self.chunk_at(offset)
        if not chunk:
            return None
        index = offset - chunk.start
        end = chunk.data.index(b"\n", index)
        continued = self._continued and chunk.data.startswith(CONTINUED, index)
        return chunk.data[index + continued : end], chunk.start + end + 1, not continued

    def line_before(self, offset: int) -> tuple[bytes, int, bool] | None:
        """The line that ends at `offset`, where it starts, and whether it has a number of its own."""
        chunk: Chunk | None = self._recent
        if not self._recent.start < offset <= self._recent.end:
            chunk = self.chunk_at(offset - 1) if offset > 0 else None
        if not chunk:
            return None
        data, end = chunk.data, offset - 1 - chunk.start
        index = data.rfind(b"\n", 0, end) + 1
        continued = self._continued and data.startswith(CONTINUED, index)
        return data[index + continued : end], chunk.start + index, not continued

    def start_of_line_before(self, offset: int) -> int | None:
        return found[1] if (found := self.line_before(offset)) else None

    def starts_holding(self, words: Iterable[bytes], end: int) -> Iterator[int]:
        """Where the lines before `end` that hold one of `words` start, nearest first."""
        floor = max(0, end - limits.LOOK_BACK_BYTES)
        data = self.bytes_at(floor, end - floor)
        places = sorted([(at, word) for word in words if (at := stringzilla.rfind(data, word)) >= 0])
        while places:
            line = data.rfind(b"\n", 0, places[-1][0]) + 1
            if floor and not line:
                return
            yield floor + line
            while places and places[-1][0] >= line:
                word = places.pop()[1]
                if (at := stringzilla.rfind(data, word, 0, line)) >= 0:
                    insort(places, (at, word))

    def bytes_at(self, offset: int, size: int) -> bytes:
        if (recent := self._recent).start <= offset and offset + size <= recent.end:
            return recent.data[offset - recent.start : offset - recent.start + size]
        parts = []
        while size > 0 and (chunk := self.chunk_at(offset)):
            parts.append(part := chunk.data[offset - chunk.start : offset - chunk.start + size])
            offset, size = offset + len(part), size - len(part)
        return b"".join(parts)
