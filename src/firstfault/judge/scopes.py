"""A stretch of a log with an ending of its own: the run, a step or a command."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from firstfault.reading.finding import Mark

_BLOCK_LINES, _BLOCKS = 32, 1_000


class Scope(Struct, frozen=True, eq=False):
    """The lines `first` to `last`, or those of them that one process printed."""

    kind: Literal["run", "step", "command"]
    first: int
    last: int
    ending: Mark | None = None
    opening: Mark | None = None
    process: str | None = None

    @property
    def passed(self) -> bool:
        return self.ending is not None and self.ending.kind == "passed"

    def holds(self, line: int, processes: Sequence[str | None]) -> bool:
        if self.ending and line == self.ending.line and not self.passed:
            return True  # a CI system may say how a step ended only after the clean-up
        return self.first <= line <= self.last and (not self.process or self.process in processes)


class Scopes:
    """Finds the scopes that hold a line without trying them all, since a log may have thousands."""

    def __init__(self, scopes: Iterable[Scope], lines: int) -> None:
        self._size = max(_BLOCK_LINES, lines // _BLOCKS)
        self._blocks: defaultdict[int, list[Scope]] = defaultdict(list)
        for scope in scopes:
            ending = scope.ending.line if scope.ending else scope.last
            for block in {
                ending // self._size,
                *range(scope.first // self._size, scope.last // self._size + 1),
            }:
                self._blocks[block].append(scope)

    def holding(self, line: int, processes: Sequence[str | None]) -> Scope | None:
        """The first of them, in the order in which they were given."""
        for scope in self._blocks.get(line // self._size, ()):
            if scope.holds(line, processes):
                return scope
        return None

    def around(self, line: int) -> Scope | None:
        """The same, of whatever process."""
        for scope in self._blocks.get(line // self._size, ()):
            if scope.first <= line <= scope.last:
                return scope
        return None


def inner_scopes(verdicts: Sequence[Mark]) -> list[Scope]:
    scopes = []
    openings: dict[tuple[str, str | None], Mark] = {}
    for mark in verdicts:
        if mark.kind == "start":
            openings[mark.format, mark.name] = mark
        elif mark.span and not mark.final:
            opening = openings.get((mark.format, mark.name))
            kind: Literal["step", "command"] = "step" if mark.kind == "step" else "command"
            scopes.append(Scope(kind, *mark.span, mark, opening, mark.process))
    return scopes
