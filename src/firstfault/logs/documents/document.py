"""A log that was taken out of a file, with what that file says of it."""

import io
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from firstfault.logs.streams import ByteStream
from firstfault.model import TestCounts

PartStanding = Literal["fault", "follow-on", "handled"]  # by the file's own words


class Row(Struct, frozen=True):
    """A line of the log."""

    number: int  # of the file's line that holds its start
    text: str
    is_ours: bool = False  # a heading for the readers, which the file does not hold


class Claim(Struct, frozen=True):
    """What the file itself calls a failure. It stands where no reader knows the text."""

    type: str | None
    message: str
    row: int  # counted from 1
    is_assertion: bool = False
    file: str | None = None
    line: int | None = None


class Part(Struct, kw_only=True):
    """The rows `first` to `last`, from 1, of one test or one cell."""

    first: int
    last: int
    failing_until: int = 0  # the rows up to this one state a failure; the rest were only printed
    claim: Claim | None = None
    standing: PartStanding = "fault"
    test: str | None = None
    cell: str | None = None
    note: str | None = None


class Document(Struct, kw_only=True):
    format: Literal["junit-xml", "notebook", "json", "wrapped", "returns"]
    is_doubtful: bool = False  # the file may be an ordinary log after all
    size: int = 0  # how many lines the file has
    rows: list[Row] = []
    parts: list[Part] = []
    tests: TestCounts | None = None
    passed: bool | None = None  # by the file's own word
    flaky_tests: list[str] = []  # they passed only on a rerun
    notes: list[str] = []
    warnings: list[str] = []

    def add(self, rows: Iterable[Row]) -> int:
        """Returns how many rows there are now."""
        self.rows += rows
        return len(self.rows)

    def stream(self) -> ByteStream:
        text = "".join([row.text + "\n" for row in self.rows])
        return ByteStream(io.BytesIO(text.encode(errors="replace")))


def rows_of(text: str, number: int) -> list[Row]:
    """For a text that the file holds on one line."""
    return [Row(number, line) for line in text.removesuffix("\n").split("\n")]
