"""A runner's own verdicts on its jobs: one JSON object a line, with `job`, `variant` and `status`."""

import os
from collections.abc import Mapping, Sequence

import msgspec

from firstfault.errors import FirstfaultError
from firstfault.logs.sources import describe
from firstfault.model import Outcome

SIDES = ("before", "after")
OUTCOMES: dict[str, Outcome] = {
    "ok": "passed",
    "fail": "failed",
    "crash": "failed",
    "kill": "failed",
    "skip": "unknown",
}

Statuses = Mapping[tuple[str, str], str]  # from a side and a job to one of `OUTCOMES`


class _Row(msgspec.Struct):
    job: str
    variant: str
    status: str


def read_statuses(path: str, runs: Sequence[str | None]) -> Statuses:
    """A variant stands for the run whose folder or file has its name. Else it must be `before` or `after`."""
    rows = _read_rows(path)
    variants = {row.variant for row in rows}
    names = [os.path.basename(os.path.abspath(run)) if run else "" for run in runs]
    names = [name if name in variants else name.partition(".")[0] for name in names]
    if names[0] == names[1] or not variants.issuperset(names):
        names = list(SIDES)
    if not variants.intersection(names):
        found = ", ".join(sorted(variants)[:5]) or "none"
        raise FirstfaultError(
            f"{path}: the variants must be `before` and `after`, or the names of the two runs; it has {found}"
        )
    sides = dict(zip(names, SIDES, strict=True))
    return {(sides[row.variant], row.job): row.status for row in rows if row.variant in sides}


def _read_rows(path: str) -> list[_Row]:
    try:
        with open(path, "rb") as file:
            lines = file.read().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    except OSError as error:
        raise FirstfaultError(f"{path}: {describe(error)}") from None
    rows = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                rows.append(msgspec.json.decode(line, type=_Row))
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise FirstfaultError(f"{path}, line {number}: {error}") from None
            if rows[-1].status not in OUTCOMES:
                raise FirstfaultError(
                    f"{path}, line {number}: the status {rows[-1].status!r} is none of {', '.join(OUTCOMES)}"
                )
    return rows
