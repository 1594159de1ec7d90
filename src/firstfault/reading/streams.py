"""Sorts a stretch of a log into one stream per process.

When a thousand ranks print their reports in turns, each report is spread over the whole stretch.
Sorting it once keeps the work linear, where each cursor passing over the others would be quadratic.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from firstfault import limits
from firstfault.logs import prefixes
from firstfault.logs.lines import Line

if TYPE_CHECKING:
    from firstfault.reading.state import LogState

Forms = tuple[re.Pattern[str], ...]  # the prefixes that one report has beyond those of the whole log
Tags = tuple[str, ...]
Place = tuple[int, int]  # a line's offset and its number

_NEAR = 100  # lines of other processes to pass over where little depends on it
_BRIDGED_BYTES = 4096
_REMEMBERED_TEXTS, _REMEMBERED_PREFIXES, _REMEMBERED_BYTES = 20_000, 150_000, 400
_HELD_BYTES = 16 * limits.MIB  # behind the pass


def without(line: Line, forms: Forms, label_kind: str) -> Line:
    text, time, tags = line.text, line.time, list(line.tags)
    for form in forms:
        if found := form.match(text):
            if form is prefixes.LABEL:
                tags.append(f"{label_kind} {int(found['label'])}")
            text, inner_time = prefixes.strip_known(text[found.end() :], tags)
            time = time or inner_time
    return Line(line.number, text, tuple(tags), time)


class Stream:
    """The lines of one process."""

    __slots__ = ("numbers", "offsets", "shapes")

    def __init__(self) -> None:
        self.offsets = array("q")
        self.numbers = array("q")
        self.shapes = array("q")

    def place(self, index: int) -> Place:
        return self.offsets[index], self.numbers[index]


class Streams:
    """Knows each line's process from `_start` up to `_end`, and widens that stretch on demand.

    If they are `merged`, all lines count as those of the process without tags.
    """

    def __init__(self, log: "LogState", forms: Forms, merged: bool) -> None:
        self._log = log
        self._forms = forms
        self._merged = merged
        self._texts: dict[bytes, int] = {}
        self._prefixes: dict[bytes, Tags] = {}
        self._prefix_size = 0
        self._streams: defaultdict[Tags, Stream] = defaultdict(Stream)
        self._start = self._end = self._first = self._last = 0
        self._shapes_untagged = False  # a reader passes thousands of such lines, and needs no shapes

    def _reset(self, offset: int, number: int) -> None:
        self._streams.clear()
        self._start = self._end = offset
        self._first, self._last = number, number - self._log.window.has_own_number(offset)

    def _sort(self, raw: bytes) -> tuple[Tags, int]:
        """A line's process and its shape. In a flood, both its prefix and its text have been seen before."""
        log, cut = self._log, self._prefix_size
        log.lines_sorted += 1
        if (shape := self._texts.get(raw[cut:])) is not None and (
            tags := self._prefixes.get(raw[:cut])
        ) is not None:
            return tags, shape
        line = log.unwrapper.unwrap(raw, 0)
        if self._forms:
            line = without(line, self._forms, log.unwrapper.label_kind)
        tags = () if self._merged else line.tags
        shape = log.shapes.of(line.text) if line.tags or self._shapes_untagged else 0
        if (
            line.tags
            and line.text
            and len(raw) < _REMEMBERED_BYTES
            and raw.endswith(text := line.text.encode())
        ):
            if len(self._texts) >= _REMEMBERED_TEXTS:
                self._texts.clear()
            if len(self._prefixes) >= _REMEMBERED_PREFIXES:
                self._prefixes.clear()
            self._prefix_size = len(raw) - len(text)
            self._texts[text], self._prefixes[raw[: self._prefix_size]] = shape, tags
        return tags, shape

    def _widen_forward(self) -> Tags | None:
        if not (entry := self._log.window.line_at(self._end)):
            return None
        tags, shape = self._sort(entry[0])
        stream = self._streams[tags]
        stream.offsets.append(self._end)
        stream.shapes.append(shape)
        self._end = entry[1]
        self._last += entry[2]
        stream.numbers.append(self._last)
        return tags

    def _widen_backward(self) -> Tags:
        self._first -= self._log.window.has_own_number(self._start)
        entry = self._log.window.line_before(self._start)
        assert entry is not None
        self._start = entry[1]
        tags, shape = self._sort(entry[0])
        stream = self._streams[tags]
        stream.offsets.insert(0, self._start)
        stream.shapes.insert(0, shape)
        stream.numbers.insert(0, self._first)
        return tags

    def _cover(self, offset: int, number: int) -> None:
        """Know the line at `offset`. What lies far behind the pass is let go, once little lies ahead."""
        position = self._log.position
        is_near = self._start - limits.LOOK_BACK_BYTES <= offset <= self._end + _BRIDGED_BYTES
        if (
            not self._streams
            or not is_near
            or position - self._start > max(_HELD_BYTES, 4 * (self._end - position))
        ):
            self._reset(offset, number)
        while offset < self._start:
            self._widen_backward()
        while offset >= self._end and self._widen_forward() is not None:
            pass

    def _reach(self, is_patient: bool) -> int:
        """How many lines of other processes may lie between two of one. It grows with their number."""
        if not is_patient or self._log.lines_sorted > limits.SORTED_LINES:
            return _NEAR
        return limits.FOREIGN_LINES + limits.TURNS * len(self._streams)

    def _widen_to(self, wanted: Sequence[Tags], number: int, is_patient: bool) -> bool:
        """Sort up to the next line of a `wanted` process, if that is within reach of the line `number`."""
        ceiling = self._log.position + limits.LOOK_AHEAD_BYTES
        while (left := number + self._reach(is_patient) - self._last) >= 0 and self._end < ceiling:
            for _ in range(min(left + 1, _NEAR)):
                if (tags := self._widen_forward()) is None:
                    return False
                if tags in wanted:
                    return True
        if is_patient and wanted[-1]:
            self._log.out_of_reach[wanted[-1]] = self._end
        return False

    def following(self, offset: int, number: int, wanted: Sequence[Tags], is_patient: bool) -> Place | None:
        """The first line of a `wanted` process from this one on, if it is within reach."""
        self._cover(offset, number)
        if all(stream.offsets[-1] < offset for stream in self._known(wanted)):
            self._widen_to(wanted, number, is_patient)
        streams = (stream for stream in self._known(wanted) if stream.offsets[-1] >= offset)
        found = min((stream.place(bisect_left(stream.offsets, offset)) for stream in streams), default=None)
        return found if found and found[1] - number <= self._reach(is_patient) else None

    def preceding(
        self, offset: int, number: int, wanted: Sequence[Tags], is_patient: bool, floor: int
    ) -> Place | None:
        """The same backwards, for lines that start at `floor` or later."""
        self._cover(offset, number)
        streams = (stream for stream in self._known(wanted) if stream.offsets[0] <= offset)
        found = max(
            (stream.place(bisect_right(stream.offsets, offset) - 1) for stream in streams), default=None
        )
        reach = self._reach(is_patient)
        while not found and number - self._first <= reach and self._start > max(floor, 0):
            found = (self._start, self._first) if self._widen_backward() in wanted else None
        return found if found and number - found[1] <= reach and found[0] >= floor else None

    def _known(self, wanted: Sequence[Tags]) -> list[Stream]:
        return [self._streams[tags] for tags in wanted if tags in self._streams]

    def around(self, offset: int, number: int, tags: Tags, before: int, after: int) -> tuple[Stream, int]:
        """The stream of the line at `offset`, and its index, with so many lines around it as can be had."""
        if (self._merged or not tags) and not self._shapes_untagged:
            self._shapes_untagged = True
            self._streams.clear()
        self._cover(offset, number)
        wanted, floor = [() if self._merged else tags], max(0, offset - limits.LOOK_BACK_BYTES)
        stream = self._streams.get(wanted[0]) or Stream()
        index = bisect_left(stream.offsets, offset)
        if index == len(stream.offsets) or stream.offsets[index] != offset:
            return Stream(), 0  # the line was redrawn, and its last state is another process's
        while index < before and number - self._first <= _NEAR + before and self._start > floor:
            index += self._streams[self._widen_backward()] is stream
        while len(stream.offsets) - index <= after and self._widen_to(
            wanted, stream.numbers[-1], is_patient=True
        ):
            pass
        return stream, index
