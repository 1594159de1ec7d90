"""Folds a stack down to the frames worth reading: by role, and where it recurses."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from firstfault.frames.names import base_name
from firstfault.model import Frame

_LONGEST_CYCLE = 8
_FEWEST_ROUNDS = 3


class Run(Struct, frozen=True):
    """The frames from `start` up to `end`. A run that is `shown` has exactly one."""

    kind: Literal["shown", "machinery", "recursion", "rest"]
    start: int
    end: int
    cycle: int = 0  # for a recursion: how many frames, just above the run, it repeats

    @property
    def size(self) -> int:
        return self.end - self.start


def index_of(culprit: Frame | None, frames: Sequence[Frame]) -> int | None:
    """Where the culprit is in a stack. It may have been given a file and line that its frame lacks."""
    if culprit is None:
        return None
    for index, frame in enumerate(frames):
        same_call = (frame.function, frame.address) == (culprit.function, culprit.address)
        same_place = frame.line in (None, culprit.line) and frame.file in (None, culprit.file)
        if same_call and same_place and culprit.offset in (None, frame.offset):
            return index
    if culprit.function or not (culprit.file and culprit.line):
        return None
    place = base_name(culprit.file), culprit.line  # a test runner names only the place
    return next((i for i, f in enumerate(frames) if (base_name(f.file or ""), f.line) == place), None)


def fold(frames: Sequence[Frame], culprit: int | None = None, limit: int | None = None) -> list[Run]:
    """Runs that cover the stack, with at most `limit` frames shown. The culprit is always one of them."""
    recursions = {run.start: run for run in _recursions(frames)}
    hidden = {index for run in recursions.values() for index in range(run.start, run.end)}
    shown = _worth_showing(frames, hidden, culprit, limit)
    runs: list[Run] = []
    index = 0
    while index < len(frames):
        recursion = recursions.get(index)
        if index in shown:
            run = Run("shown", index, index + 1)
        elif recursion and index - 1 in shown and not shown.intersection(range(index, recursion.end)):
            run = recursion
        else:
            run = Run("rest" if frames[index].role in ("user", "library") else "machinery", index, index + 1)
            if runs and runs[-1].kind in ("machinery", "rest"):
                last = runs.pop()
                run = Run(run.kind if run.kind == last.kind else "rest", last.start, run.end)
        runs.append(run)
        index = run.end
    return runs


def _worth_showing(
    frames: Sequence[Frame], hidden: set[int], culprit: int | None, limit: int | None
) -> set[int]:
    """The culprit, the innermost frame of a library or the user, then the user's before a library's."""
    visible = [index for index in range(len(frames)) if index not in hidden]
    ours = [index for index in visible if frames[index].role in ("user", "library", None)]
    if not ours:
        ours = [index for index in visible if frames[index].role != "signal"][:3] or visible[:3]
    first_calls = {_call(frames[index]): index for index in reversed(ours)}
    ours = sorted(first_calls.values()) if limit is not None and len(ours) > limit else ours
    ranked = [*ours[:2], *sorted(ours[2:], key=lambda index: frames[index].role != "user")]
    if culprit is not None:
        ranked.insert(0, culprit)
    return set(list(dict.fromkeys(ranked))[:limit])


def _call(frame: Frame) -> tuple[object, ...]:
    """Without a line, only the address tells two calls from one function apart."""
    return frame.function, frame.file, frame.line or frame.address or frame.offset, frame.module


def _recursions(frames: Sequence[Frame]) -> list[Run]:
    """Every round of a cycle but its first."""
    calls = list(map(_call, frames))
    runs, start = [], 0
    while start < len(calls):
        for cycle in range(1, _LONGEST_CYCLE + 1):
            end = start + cycle
            while end < len(calls) and calls[end] == calls[end - cycle]:
                end += 1
            rounds = (end - start) // cycle
            if rounds >= _FEWEST_ROUNDS:
                runs.append(Run("recursion", start + cycle, start + rounds * cycle, cycle))
                start += rounds * cycle
                break
        else:
            start += 1
    return runs
