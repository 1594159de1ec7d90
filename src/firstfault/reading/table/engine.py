"""Makes a reader of each row of a format. Nothing is compiled until the row's trigger is seen."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from firstfault.model import TestCounts
from firstfault.patterns import Pattern
from firstfault.precompiled import precompiled
from firstfault.reading.cursor import Cursor
from firstfault.reading.finding import Mark
from firstfault.reading.reader import Reader
from firstfault.reading.stacks import FrameGrammar, number
from firstfault.reading.table.reports import ReportReader, filled, groups_of, span_around
from firstfault.reading.table.schema import Format, MarkRow, ReportRow, Row, TotalsRow, each

_PRIORITY = 60  # after the parsers
_USERS_PRIORITY = 20  # before them
_BREAK = precompiled(r"\r?\n[ \t]*")
_PART = precompiled(r"%\{([A-Za-z_]\w*)\}")


class Table:
    """One format. It may use the frames that any of its `neighbours` names. A user's is `untrusted`."""

    def __init__(
        self, format: Format, neighbours: Callable[[], Iterable["Table"]] = tuple, *, untrusted: bool = False
    ) -> None:
        self.format = format
        self._neighbours = neighbours
        self._untrusted = untrusted

    def pattern(self, source: str) -> Pattern:
        """Raises `KeyError` for a part that the format lacks."""
        if "%{" in source:
            source = _PART.sub(lambda part: self.format.parts[part[1]], source)
        return Pattern(_BREAK.sub("", source) if "\n" in source else source, untrusted=self._untrusted)

    def grammar(self, name: str) -> tuple[FrameGrammar, bool] | None:
        """The frames of this name, and whether the outermost is printed first."""
        for table in (self,) if name in self.format.frames else self._neighbours():
            if frames := table.format.frames.get(name):
                layouts = map(table.pattern, each(frames.layouts))
                return FrameGrammar(frames.language, *layouts), frames.outermost_first
        return None

    def reader(self, row: Row) -> Reader:
        priorities = (row.priority, self.format.priority, _USERS_PRIORITY if self._untrusted else _PRIORITY)
        return Reader(
            name=self.format.name,
            about=self.format.about,
            link=self.format.link,
            triggers=each(row.triggers),
            start=self.pattern(row.start),
            read=(
                ReportReader(row, self.pattern, self.grammar)
                if isinstance(row, ReportRow)
                else partial(self._read_marks, row)
            ),
            priority=next(each for each in priorities if each is not None),
            loose=isinstance(row, ReportRow) and row.loose,
            passive=not isinstance(row, ReportRow),
        )

    def readers(self) -> list[Reader]:
        return [self.reader(row) for row in self.format.rows]

    @cached_property
    def _counts(self) -> dict[str, Pattern]:
        return {source: self.pattern(source) for row in self.format.totals for source in each(row.counts)}

    def _read_marks(self, row: Row, cursor: Cursor) -> Iterator[Mark]:
        found = groups_of(cursor.match)
        if isinstance(row, MarkRow):
            name = filled(row.name, found) or found.get("name")
            value, span = found.get("value", row.value), span_around(cursor, row.within)
            yield cursor.mark(row.kind, name=name, value=value, final=row.final, span=span, only=row.only)
        elif isinstance(row, TotalsRow):
            for source in each(row.counts):
                found |= groups_of(self._counts[source].search(cursor.line.text))
            total, passed, failed, errored, skipped = (
                number(found.get(name)) or 0 for name in ("total", "passed", "failed", "errored", "skipped")
            )
            passed = passed or max(0, total - failed - errored - skipped)
            yield cursor.mark("tests", tests=TestCounts(passed, failed, errored, skipped))
            yield cursor.mark("failed" if failed or errored else "passed")
