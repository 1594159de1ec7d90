"""What the commands read: logs, folders, archives and saved reports, told apart by their content."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from firstfault.api import Settings, analyzer_for
from firstfault.dumps import is_dump
from firstfault.errors import BinaryInputError, InputError
from firstfault.logs.decode import text_head
from firstfault.logs.layouts import Layout
from firstfault.logs.sources import STANDARD_INPUT, Source, open_sources, printable
from firstfault.model import Report
from firstfault.reading.dispatch import Reading
from firstfault.runs.collect import Input, collect
from firstfault.runs.jobs import Run, as_one, without_extension
from firstfault.runs.joining import buckets
from firstfault.runs.saved import is_saved, without_saved
from firstfault.runs.sorting import Answer, list_inputs, read_sources


class Workers(NamedTuple):
    """Who reads the logs, as `collect` takes it."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None


def read_each(paths: Iterable[str], settings: Settings, workers: Workers) -> Iterator[Answer]:
    """A report for each log, and every saved report. A file that is named twice is read once."""
    logs: list[Input] = []
    files = {file: file == path for path in paths for file in list_inputs(path, settings.within)}
    for file, named in files.items():
        if isinstance(file, InputError):
            yield file
        elif isinstance(file, Layout):
            logs.append(file)
        elif isinstance(kind := _kind(file, named), InputError):
            yield kind
        elif kind == "other":
            yield from _read_here(file, named, settings, join=False)
        else:
            logs.append(file)
    yield from collect(logs, settings, **workers._asdict())


def read_run(path: str, settings: Settings, workers: Workers) -> tuple[Run, list[InputError]]:
    """One side of a comparison. Files that differ only in their extension are one job."""
    answers: list[Answer] = []
    logs: list[str] = []
    layouts: list[Layout] = []
    for file in list_inputs(path, settings.within):
        if isinstance(file, InputError):
            answers.append(file)
        elif isinstance(file, Layout):
            layouts.append(file)
        elif isinstance(kind := _kind(file, file == path), InputError):
            answers.append(kind)
        elif kind == "log":
            logs.append(file)
        else:
            answers += _read_here(file, file == path, settings, join=True)
    jobs = [tuple(files) for files in buckets(logs, without_extension)]
    answers += collect([*layouts, *jobs], settings, **workers._asdict())
    reports = [answer for answer in answers if isinstance(answer, Report)]
    folder = printable(path) if path != STANDARD_INPUT and os.path.isdir(path) else None
    return Run(reports, folder), [answer for answer in answers if isinstance(answer, InputError)]


def read_as_one(paths: Sequence[str], settings: Settings) -> list[Answer]:
    """The errors met, then one report for all the logs and saved reports."""
    analyzer = analyzer_for(settings)
    saved: list[Answer] = []

    def logs(sources: Iterable[Source | InputError]) -> Iterator[Source | InputError]:
        for source in sources:
            is_stacks = isinstance(source, Source) and is_dump(source)  # which are compared anew
            yield from [source] if is_stacks else without_saved([source], analyzer.rules, saved)

    answers = [*analyzer.one_run(paths, sift=logs), *saved]
    reports = [answer for answer in answers if isinstance(answer, Report)]
    errors = [answer for answer in answers if isinstance(answer, InputError)]
    if not answers:
        errors = [InputError(printable(path), "it holds no log and no report") for path in paths]
    return [*errors, as_one(reports)] if reports else [*errors]


def _kind(file: str, named: bool) -> Literal["log", "archive", "other"] | InputError:
    """`other` is saved reports, and whatever can be read only once."""
    if file == STANDARD_INPUT or not os.path.isfile(file):
        return "other"
    for source in open_sources(file):
        if isinstance(source, InputError):
            return source
        if is_saved(source):
            return "other"
        if source.inside:
            return "archive"
        try:
            if not named and not is_dump(source):
                text_head(source.name, source.stream)
        except BinaryInputError as error:
            return error
        break
    return "log"


def _read_here(file: str, named: bool, settings: Settings, *, join: bool) -> Iterator[Answer]:
    analyzer = analyzer_for(settings)
    found = read_sources(analyzer, open_sources(file, named=named), file)
    yield from (item for item in found if not isinstance(item, Reading))
    readings = [item for item in found if isinstance(item, Reading)]
    runs = [[reading] for reading in readings]
    if join:
        readings.sort(key=lambda reading: reading.name)
        runs = buckets(readings, lambda reading: without_extension(reading.name))
    yield from (analyzer.report(run[0].name, run) for run in runs)
