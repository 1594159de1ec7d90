"""The lines of a scope that the pass kept, with their traits, and how much happened between any two."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from firstfault.judge.event import Event
from firstfault.judge.traits import Traits, traits_of
from firstfault.logs.lines import Line
from firstfault.reading.spans import Spans

# What a tool prints around a failure. It does not show that anything went on.
ASIDES = frozenset(("wordless", "echo", "check", "quote", "frame", "advice", "exit", "verdict", "pointer"))
STATEMENTS = frozenset(("error", "fatal", "exception", "flagged", "logged", "grave", "test"))
_WORK = frozenset(("working", "passed"))


class Row(Struct, gc=False):
    line: Line
    number: int
    traits: Traits
    report: Event | None  # the one that it is part of
    is_usual: bool  # the baseline prints it too
    is_output: bool  # it is a program's own output, and new


def row_of(line: Line, reports: Mapping[int, Event], usual: Container[int]) -> Row:
    number, traits = line.number, traits_of(line.text)
    report, is_usual = reports.get(number), number in usual
    return Row(line, number, traits, report, is_usual, not (report or is_usual) and traits.isdisjoint(ASIDES))


class Outline:
    """A line gets its traits only when it is asked about, since that is most of the judge's time."""

    def __init__(
        self,
        lines: Sequence[Line],
        reports: Mapping[int, Event],
        usual: Container[int],
        is_own: Callable[[Line], bool] | None,
        reported: Spans,
    ) -> None:
        """Lines that were not kept count as output of an unknown kind, unless they are `reported`."""
        self._reports, self._usual, self._reported = reports, usual, reported
        own = list(filter(is_own, lines)) if is_own else lines
        self._kept = [line.number for line in lines]
        self._own = [line.number for line in own] if len(own) < len(lines) else self._kept
        self._lines = [line for line in own if line.text]
        self._numbers = [line.number for line in self._lines]
        # The last rows, last first, and for each how many from there on are output and work.
        self._rows: list[Row] = []
        self._output, self._work = [0], [0]

    def _rows_after(self, number: int) -> int:
        """How many there are. They are then at hand."""
        count = len(self._lines) - bisect_right(self._numbers, number)
        if (known := len(self._rows)) < count:
            output, work = self._output[-1], self._work[-1]
            for index in range(known, count):
                self._rows.append(row := row_of(self._lines[~index], self._reports, self._usual))
                self._output.append(output := output + row.is_output)
                self._work.append(work := work + (not row.report and not row.traits.isdisjoint(_WORK)))
        return count

    @cached_property
    def rows(self) -> list[Row]:
        self._rows_after(-1)
        return self._rows[::-1]

    def _count(self, counts: list[int], first: int, last: int) -> int:
        return counts[self._rows_after(first)] - counts[self._rows_after(last - 1)] if first < last - 1 else 0

    def output_between(self, first: int, last: int) -> int:
        if first >= last - 1:
            return 0
        unseen = (
            last - first - 1 - self._reported.between(first, last) - _between(self._unreported, first, last)
        )
        return unseen + self._count(self._output, first, last)

    @cached_property
    def _unreported(self) -> list[int]:
        covered = self._reported.within(self._kept[0], self._kept[-1]) if self._kept else ()
        ranges = (self._kept[bisect_left(self._kept, a) : bisect_right(self._kept, b)] for a, b in covered)
        return sorted(set(self._kept).difference(*ranges))

    def others_between(self, first: int, last: int) -> int:
        return _between(self._kept, first, last) - _between(self._own, first, last)

    def work_between(self, first: int, last: int) -> int:
        return self._count(self._work, first, last)

    def after(self, number: int) -> Iterator[Row]:
        return map(self._rows.__getitem__, reversed(range(self._rows_after(number))))

    def before(self, number: int, count: int) -> list[Row]:
        """Nearest first."""
        start = len(self.rows) - bisect_left(self._numbers, number)
        return self._rows[start : start + count]

    def last_output_after(self, number: int) -> Row | None:
        for later in reversed(self._numbers[bisect_right(self._numbers, number) :]):
            if (row := self._rows[self._rows_after(later - 1) - 1]).is_output:
                return row
        return None


def _between(numbers: list[int], first: int, last: int) -> int:
    return max(0, bisect_left(numbers, last) - bisect_right(numbers, first))
