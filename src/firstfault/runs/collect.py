"""Reads many inputs, and answers in the order in which they were given."""

from collections.abc import Callable, Iterator, Sequence

from firstfault.causes.analysis import Settings, analyzer_for
from firstfault.errors import InputError
from firstfault.logs.sources import list_files
from firstfault.model import Report


def collect(
    paths: Sequence[str],
    settings: Settings,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[Report | InputError]:
    for path in paths:
        for file in list_files(path):
            yield from (
                analyzer_for(settings).each_log(file, named=file == path) if isinstance(file, str) else [file]
            )
