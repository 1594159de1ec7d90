"""Picks the line that states why a stretch of output failed, by its shape and its place."""

from collections.abc import Iterator
from itertools import islice
from math import log2
from typing import NamedTuple

from firstfault.logs.lines import Line
from firstfault.readers.generic import shapes
from firstfault.readers.generic.lookback import lines_holding
from firstfault.readers.generic.shapes import Shape
from firstfault.readers.shared.cursor import Cursor
from firstfault.readers.shared.finding import Finding

ANYTHING = 0.0  # scores to ask for: the step is known to have failed, ...
PLAUSIBLE = 1.4  # ... something did, but the reason may not be in the log, ...
CLEAR = 3.0  # ... or the line has to speak for itself

_TAIL_LINES = 250  # judged one by one; above them, only the lines with one of the words below
_FAR_LINES = 250
_FAR_WORDS = ("rror", "ERROR", "FAIL", "Fail", "not ok", "arning:", "✗", "✘", "✖", "❌")
_LAST_LINE_SCORE = 1.0
_SAME_LIST = 60  # lines between two entries of one list of failures
_SAME_MESSAGE = 2  # lines between two parts of one message
_DETAIL_LINES = 8


class Candidate(NamedTuple):
    line: Line
    shape: Shape
    distance: int  # how much was printed after it, not counting asides
    finding: Finding | None = None  # a specific reader's report of it, which was not sure that it did harm

    @property
    def score(self) -> float:
        if self.shape is shapes.PLAIN:
            return _LAST_LINE_SCORE
        return self.shape.weight - (0.2 if self.shape.lasting else 0.45) * log2(1 + self.distance / 4)


class Stretch:
    """The lines `first` to `last` of the process `tags` and of those that it started."""

    def __init__(self, cursor: Cursor, first: int, last: int, tags: tuple[str, ...] = ()) -> None:
        self._cursor = cursor
        self._first = first
        self.last = last
        self._tags = tags
        self._seen: list[Line] = []  # last first
        self.findings = [found for found in cursor.log.findings if first <= found.line <= last]

    def best(self, at_least: float) -> Candidate | None:
        candidates: list[Candidate] = []
        best = None
        for candidate in self._candidates():
            if best and _is_out_of_reach(candidate, best, candidates[-1]):
                break
            candidates.append(candidate)
            if best is None or candidate.score > best.score:
                best = candidate
        if best is None or best.score < at_least:
            return None
        return _start_of_group(best, candidates[candidates.index(best) + 1 :])

    def adopt(self, candidate: Candidate) -> Iterator[Finding]:
        """Make the candidate a cause: vouch for the finding that it belongs to, or yield a guess."""
        if candidate.finding:
            candidate.finding.certain = True
            return
        lines = self._statement(candidate)
        if shapes.is_heading(lines[0].text) and len(lines) > 1:
            del lines[0]
        line = lines[0]
        texts = [shapes.bare(each.text) for each in lines]
        is_whole = len(texts[0].split()) > 2 and not texts[0].endswith(":")
        message = "\n".join(texts[: 1 if is_whole else 3])
        place = shapes.place_in(line.text)
        yield Finding(
            format="generic",
            type=None,
            message=message,
            category=shapes.category_of(message, candidate.shape),
            line=line.number,
            span=(line.number, lines[-1].number),
            place=place,
            blame="place" if place else "nobody",
            process=line.process,
            time=line.time,
            guess=True,
            facts={"shape": candidate.shape.name},
            lines=lines,
        )

    def _statement(self, candidate: Candidate) -> list[Line]:
        """The candidate's line, and those after it that go on with what it says."""
        head = candidate.line
        lines = [head]
        following = (line for line in reversed(self._seen) if line.number > head.number and line.text)
        for line in islice((line for line in following if line.tags == head.tags), _DETAIL_LINES):
            is_announced = len(lines) == 1 and (head.text.endswith(":") or shapes.is_heading(head.text))
            if line.number > lines[-1].number + 3 or not (is_announced or line.indent > head.indent):
                break
            lines.append(line)
        return lines

    def _lines(self) -> Iterator[tuple[Line, int]]:
        """The lines worth judging, last first, each with the number of lines passed over before it."""
        cursor, reached, count = self._cursor, self.last + 1, 0
        for line in _from_here(cursor):
            if line.number < self._first:
                return
            if line.number <= self.last and line.text and self._is_inside(line):
                yield line, 0
                reached, count = line.number, count + 1
                if count == _TAIL_LINES:
                    break
        else:
            return
        top = reached
        far = (line for line in lines_holding(cursor, *_FAR_WORDS) if line.number < top)
        for line in islice(far, _FAR_LINES):
            if line.number < self._first:
                return
            if self._is_inside(line):
                yield line, reached - line.number - 1
                reached = line.number

    def _is_inside(self, line: Line) -> bool:
        return line.tags[: len(self._tags)] == self._tags

    def _candidates(self) -> Iterator[Candidate]:
        reports = {
            number: found
            for found in self.findings[-_FAR_LINES:]
            for number in (found.line, *(line.number for line in found.lines))
        }
        distance = 0
        for line, passed_over in self._lines():
            self._seen.append(line)
            distance += passed_over
            if found := reports.get(line.number):
                if found.line == line.number and found.standing == "fault":
                    yield Candidate(line, shapes.TEST if found.test else shapes.ERROR, distance, found)
                continue
            shape = shapes.shape_of(line.text)
            is_last_word = shape is shapes.PLAIN and distance == 0
            if (shape.weight or is_last_word) and not self._cursor.log.is_usual(line.text):
                yield Candidate(line, shape, distance)
            elif is_last_word:
                continue
            distance += shape is not shapes.ASIDE


def _from_here(cursor: Cursor) -> Iterator[Line]:
    yield cursor.line
    yield from cursor.behind(own=False)


def _is_out_of_reach(candidate: Candidate, best: Candidate, previous: Candidate) -> bool:
    """Whether nothing from here upwards can beat `best` or belong with it."""
    unbeatable = candidate._replace(shape=shapes.TEST).score <= best.score
    return unbeatable and previous.line.number - candidate.line.number > _SAME_LIST


def _start_of_group(best: Candidate, earlier: list[Candidate]) -> Candidate:
    """Of a list of like failures, or of a message in several lines, the first is the one to show."""
    first = best
    for candidate in earlier:
        if first.line.number - candidate.line.number > _SAME_LIST or shapes.is_heading(first.line.text):
            break
        if best.shape.lasting:
            belongs = candidate.shape is best.shape
        else:
            is_next = candidate.distance - first.distance <= _SAME_MESSAGE
            belongs = is_next and candidate.shape.weight >= max(best.shape.weight, shapes.COMPLAINT.weight)
        if belongs:
            first = candidate
    return first
