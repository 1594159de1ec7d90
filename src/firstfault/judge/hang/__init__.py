"""Compares the stacks of a run's ranks, whichever tool took them, and makes one finding of a hang."""

from collections.abc import Sequence

from firstfault.patterns import Pattern
from firstfault.reading.dispatch import Reading
from firstfault.reading.finding import Finding

_TIMED_OUT = Pattern(r"Timed out waiting \d+ms for (?:send|recv) operation|collective operation timeout")


def with_hang(readings: Sequence[Reading]) -> Sequence[Reading]:
    """The readings of one run, with its hang if it shows one. Those given are not changed."""
    if not any(_may_tell_of_one(finding) for reading in readings for finding in reading.findings):
        return readings
    from firstfault.judge.hang.step import with_ranks_compared

    return with_ranks_compared(readings)


def _may_tell_of_one(finding: Finding) -> bool:
    """Most runs have neither stacks of live processes nor a rank that timed out, and are spared the rest."""
    return bool(finding.samples) or finding.format == "nccl" or timed_out(finding)


def timed_out(finding: Finding) -> bool:
    return bool(_TIMED_OUT.search(finding.message[:1000]))
