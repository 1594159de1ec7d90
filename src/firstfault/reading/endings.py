"""Keeps the lines that lead up to each ending, since a pipe cannot be read twice and the judge comes last."""

from collections.abc import Iterable, Iterator
from itertools import islice

from firstfault import limits
from firstfault.logs.lines import Line
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.state import LogState

_CLOSING_LINES = 250  # all kept; above them, only the lines with one of the words below, and their next
_FAR_LINES = 200
_FAR_WORDS = (
    b"rror",
    b"ERROR",
    b"FAIL",
    b"Fail",
    b"atal",
    b"FATAL",
    b"not ok",
    b"arning:",
    b"[-] ",
    b"diff --git",
)
_CROSSES = tuple(cross.encode() for cross in "✗✘✖❌")
_NEAR_LINES = 40  # before a report, or before the end of a step once there have been many
_LONG_STEPS, _REPORTS = 12, 8
_KEPT_CHARACTERS = 2_000  # of each end of a line


class Endings:
    """An ending is that of a failed step, of the log, or of whatever a report says has stopped."""

    def __init__(self, log: LogState) -> None:
        self._log = log
        self._lines: dict[int, Line] = {}
        self._steps = self._reports = 0
        self.is_short = False  # of what a limit kept it from searching
        self._is_settled = False  # the end of the log can add nothing

    @property
    def lines(self) -> list[Line]:
        return [self._lines[number] for number in sorted(self._lines)]

    def keep(self, cursor: Cursor, offset: int, results: Iterable[Finding | Mark]) -> None:
        """`results` are what a reader yielded for the cursor's line, which starts at `offset`."""
        for result in results:
            if isinstance(result, Finding):
                if result.standing != "handled":
                    self._keep_near(cursor, result.span[0])
            elif result.final:
                self._is_settled |= result.kind == "passed"
            elif result.kind in ("step", "failed") and result.span:
                self._is_settled |= result.kind == "step"
                self._keep_stretch(cursor, offset, *result.span)
            elif result.kind == "failed":
                self._keep_near(cursor, result.line)
            elif result.kind == "end" and not self._is_settled:
                self._keep_stretch(cursor, offset, *(result.span or (1, result.line)))

    def _keep_near(self, cursor: Cursor, last: int) -> None:
        self._reports += 1
        if self._reports <= _REPORTS:
            self._add(_backwards(cursor, 1, last, _NEAR_LINES))

    def _keep_stretch(self, cursor: Cursor, offset: int, first: int, last: int) -> None:
        self._steps += 1
        is_long = self._steps <= _LONG_STEPS
        closing = _backwards(cursor, first, last, _CLOSING_LINES if is_long else _NEAR_LINES)
        self._add(closing)
        if len(closing) == _CLOSING_LINES:
            far = list(islice(self._far(offset, first, closing[-1].number), 2 * _FAR_LINES))
            self._add(far)
            self.is_short |= len(far) == 2 * _FAR_LINES
        self.is_short |= not is_long and len(closing) == _NEAR_LINES
        self.is_short |= (
            offset > limits.LOOK_BACK_BYTES
            and self._log.window.number_at(offset - limits.LOOK_BACK_BYTES) > first
        )

    def _add(self, lines: Iterable[Line]) -> None:
        for line in lines:
            if len(line.text) > 2 * _KEPT_CHARACTERS:
                head = line.text[:_KEPT_CHARACTERS].rpartition(" ")[0]
                tail = line.text[-_KEPT_CHARACTERS:].partition(" ")[2]
                line = Line(line.number, f"{head} … {tail}", line.tags, line.time)
            self._lines.setdefault(line.number, line)

    def _far(self, end: int, first: int, before: int) -> Iterator[Line]:
        """A native search, so that the lines in between cost nothing."""
        log = self._log
        for start in log.window.starts_holding((*_FAR_WORDS, *_CROSSES), end):
            if (number := log.window.number_at(start)) < first:
                return
            if number < before and (found := log.line_at(start, number, False)):
                yield found[0]
                if following := log.line_at(found[1], number, True):
                    yield following[0]


def _backwards(cursor: Cursor, first: int, last: int, most: int) -> list[Line]:
    lines = [cursor.line] if first <= cursor.line.number <= last else []
    for line in cursor.behind(own=False):
        if line.number < first:
            break
        if line.number <= last:
            lines.append(line)
            if len(lines) == most:
                break
    return lines
