"""Finds where a log starts over: several runs appended to one file all open with the same lines."""

import re

import stringzilla

from firstfault.logs.lines import Line
from firstfault.logs.window import Chunk
from firstfault.readers.shared.state import LogState, wording

_OPENING_LINES = 8
_SHARE = 0.75
_MAX_CANDIDATES = 200  # more than this is a loop inside one run
_WORDS = re.compile(r"[A-Za-z][ -/:-~]{7,}")


class Restarts:
    def __init__(self, log: LogState) -> None:
        self.lines: list[int] = []
        self._log = log
        self._opening = self._lines_from(0, 0, _OPENING_LINES)
        words = _WORDS.findall(self._opening[0].text[:200]) if self._opening else []
        self._needle = max(words, key=len, default="").encode()
        self._candidates = 0

    def _lines_from(self, offset: int, number: int, count: int) -> list[Line]:
        lines: list[Line] = []
        for _ in range(3 * count):
            if len(lines) == count or not (entry := self._log.line_at(offset, number, True)):
                break
            line, offset, _ = entry
            number = line.number
            if any(map(str.isalpha, line.text)):
                lines.append(line)
        return lines

    def search(self, chunk: Chunk) -> None:
        """Only a restart after some finding can change the answer, so most logs are never searched."""
        log = self._log
        if not self._needle or not log.findings:
            return
        first = log.findings[0].span
        opening = [line for line in self._opening if line.number < first[0]]
        position = 0
        while opening and self._candidates < _MAX_CANDIDATES:
            if (position := stringzilla.find(chunk.data, self._needle, position)) < 0:
                return
            offset = chunk.start + chunk.data.rfind(b"\n", 0, position) + 1
            position = chunk.data.index(b"\n", position)
            if (number := log.window.number_at(offset)) > first[1]:
                self._candidates += 1
                if self._opens_like(opening, self._lines_from(offset, number - 1, 2 * _OPENING_LINES)):
                    self.lines.append(number)
        if self._candidates >= _MAX_CANDIDATES:
            self.lines.clear()

    @staticmethod
    def _opens_like(opening: list[Line], lines: list[Line]) -> bool:
        if (
            not lines
            or lines[0].tags != opening[0].tags
            or wording(lines[0].text) != wording(opening[0].text)
        ):
            return False
        wanted = {wording(line.text) for line in opening}
        found = wanted.intersection(wording(line.text) for line in lines)
        # "step 1" and "step 9" are one loop. Other numbers are allowed only where much else is the same.
        return (lines[0].text == opening[0].text or len(found) >= 4) and len(found) >= _SHARE * len(wanted)
