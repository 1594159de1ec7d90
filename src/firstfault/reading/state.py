"""What the readers of one log share."""

from typing import Any

from firstfault.logs.lines import Line, Unwrapper
from firstfault.logs.window import Window
from firstfault.precompiled import precompiled
from firstfault.reading.finding import Finding, Mark
from firstfault.reading.shapes import Shapes
from firstfault.reading.streams import Forms, Streams, Tags

Entry = tuple[Line, int, bool]  # a line, the offset of its other end, and whether it has a number of its own

_CACHED_LINES = 50_000
_KINDS_OF_STREAMS = 8
_PREAMBLE_LINES = 12
_LINE_COST = 512  # a line counts against the budget once more for each so many bytes
_NUMBERS = precompiled(r"0x[0-9a-fA-F]+|\d+")


def wording(text: str) -> int:
    """Equal for two lines that differ only in numbers and indentation."""
    return hash(_NUMBERS.sub("0", text.strip()))


class LogState:
    def __init__(self, name: str, window: Window, unwrapper: Unwrapper, head: bytes) -> None:
        self.name = name
        self.findings: list[Finding] = []  # so far, in the order of their first lines
        self.marks: list[Mark] = []
        self.states: dict[type, Any] = {}  # what readers keep between reports
        self.last_reported = 0
        # The fence that opens a paste. What precedes it is a person's words.
        preamble = head.split(b"\n", _PREAMBLE_LINES)[:_PREAMBLE_LINES] if b"`" in head else []
        fences = (
            number
            for number, raw in enumerate(preamble, 1)
            if b"```" in raw and unwrapper.unwrap(raw, 0).text[:3] == "```"
        )
        self.pasted_from = next(fences, 0)
        self.warnings: list[str] = []
        self.notes: list[str] = []  # sentences for the user, shown if the outcome is unknown
        self.window = window
        self.unwrapper = unwrapper
        self.lines_pulled = 0
        self.lines_sorted = 0
        self.position = 0  # the offset of the line that the pass has come to
        self.shapes = Shapes()
        self.out_of_reach: dict[Tags, int] = {}  # where a reader stopped waiting for a process
        self._streams: dict[tuple[Forms, bool], Streams] = {}
        self._starting_at: dict[int, Entry] = {}
        self._ending_at: dict[int, Entry] = {}

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def streams(self, forms: Forms, *, merged: bool = False) -> Streams:
        if (forms, merged) not in self._streams:
            if len(self._streams) >= _KINDS_OF_STREAMS:
                self._streams.clear()
            self._streams[forms, merged] = Streams(self, forms, merged)
        return self._streams[forms, merged]

    def name_labels(self, kind: str) -> None:
        """Say what the number in a `3: ` prefix stands for. Lines tagged before are forgotten."""
        if kind != self.unwrapper.label_kind:
            self.unwrapper.label_kind = kind
            self._forget_lines()
            self._streams.clear()

    def line_at(self, offset: int, number: int, forward: bool) -> Entry | None:
        """As `Window.line_at`, unwrapped. Going `forward`, `number` is the previous line's."""
        if entry := self._starting_at.get(offset):
            self.lines_pulled += 1 + len(entry[0].text) // _LINE_COST
            return entry
        if not (found := self.window.line_at(offset)):
            self.lines_pulled += 1
            return None
        raw, end, numbered = found
        return self._unwrap(raw, offset, end, number + (forward and numbered), numbered), end, numbered

    def line_before(self, offset: int, number: int) -> Entry | None:
        """As `Window.line_before`, unwrapped. `number` is its own."""
        if entry := self._ending_at.get(offset):
            self.lines_pulled += 1 + len(entry[0].text) // _LINE_COST
            return entry
        if not (found := self.window.line_before(offset)):
            return None
        raw, start, numbered = found
        return self._unwrap(raw, start, offset, number, numbered), start, numbered

    def _unwrap(self, raw: bytes, start: int, end: int, number: int, numbered: bool) -> Line:
        self.lines_pulled += 1 + len(raw) // _LINE_COST
        if len(self._starting_at) >= _CACHED_LINES:
            self._forget_lines()
        line = self.unwrapper.unwrap(raw, number)
        if line.text[:3] == "```":  # a Markdown fence
            line.text = ""
        self._starting_at[start] = (line, end, numbered)
        self._ending_at[end] = (line, start, numbered)
        return line

    def _forget_lines(self) -> None:
        self._starting_at.clear()
        self._ending_at.clear()
