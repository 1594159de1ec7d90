"""Reads inputs and answers each with a report."""

import io
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import BinaryIO, cast

from firstfault import dumps, limits
from firstfault.causes.assemble import Context, NamedRun, assemble_each, fingerprints_in
from firstfault.causes.diagnose import clue_readers
from firstfault.causes.rules.load import load_rules
from firstfault.errors import BinaryInputError, FirstfaultError, InputError, SkippedInputError
from firstfault.formats import registry
from firstfault.formats.documents import DocumentReading, read_log, renumber
from firstfault.logs.layouts import Layout, arrange, rank_of
from firstfault.logs.sources import Source, list_files, open_sources, sources_in
from firstfault.model import Report
from firstfault.reading.dispatch import Dispatcher, Reading
from firstfault.settings import Settings as Settings

PathLike = str | os.PathLike[str]
Sieve = Callable[[Iterable[Source | InputError]], Iterable[Source | InputError]]

_BLANK = b" \t\r\n\xef\xbb\xbf\xff\xfe"  # with byte-order marks


class Analyzer:
    """Holds the compiled triggers and rules for one set of settings. Get it from `analyzer_for`."""

    def __init__(self, settings: Settings) -> None:
        self._within = settings.within
        self._exe, self._binaries = settings.exe, None if settings.within else settings.binaries
        self.rules = load_rules(settings.rules)
        plug_ins, self._warnings = registry.plug_ins()
        ours = [reader for family in registry.built_in().values() for reader in family]
        theirs = [reader for table in registry.users_tables(self.rules.format) for reader in table.readers()]
        self._dispatcher = Dispatcher([*theirs, *plug_ins, *ours, *clue_readers(self.rules)])
        self.first_trigger = self._dispatcher.scanner.first_trigger
        self._context = Context(rules=self.rules, source=settings.source)
        self._usual: frozenset[int] = frozenset()
        if settings.baseline is not None:
            self._learn_baseline(settings.baseline)
        if settings.symbolize:
            from firstfault.frames.symbols import Symbolizer

            self._context.symbolizer = Symbolizer(settings.binaries)

    def _learn_baseline(self, path: str) -> None:
        usual: set[int] = set()
        readings = []
        for file in list_files(path):
            for source in open_sources(file) if isinstance(file, str) else [file]:
                if isinstance(source, InputError):
                    raise InputError(source.name, f"cannot read the baseline: {source.reason}")
                try:
                    readings.append(self._read(source, usual))
                except BinaryInputError as error:
                    if file == path and not source.inside:
                        raise InputError(path, f"cannot read the baseline: {error.reason}") from None
        self._usual = frozenset(usual)
        self._context.baseline = fingerprints_in(readings)

    def prepare_for_many(self) -> None:
        self._dispatcher.scanner.compile()

    def read(self, sources: Iterable[Source | InputError]) -> Iterator[Reading | InputError]:
        for source in sources:
            if isinstance(source, InputError):
                yield source
                continue
            try:
                yield self._read(source)
            except InputError as error:
                yield error if source.inside else InputError(error.name, error.reason)

    def _read(self, source: Source, wordings: set[int] | None = None) -> Reading:
        head = source.stream.peek(limits.HEAD_BYTES)
        if dumps.is_dump(source):
            return dumps.read_dump(source, self._dispatcher.read, exe=self._exe, folders=self._binaries)
        reading = read_log(source, lambda log: self._dispatcher.read(log, self._usual, wordings))
        if len(head) < limits.HEAD_BYTES and not head.strip(_BLANK):
            reading.lines = 0
        if rank := rank_of(source.name):
            named = (f.process for f in reading.findings if f.process and f.process.startswith("rank "))
            rank = next(named, rank)
            for finding in reading.findings:
                finding.process = finding.process or rank
        return reading

    def report(self, name: str, readings: Sequence[Reading]) -> Report:
        """Judge files as one run."""
        return self.reports([(name, readings)])[0]

    def reports(self, jobs: Sequence[NamedRun]) -> list[Report]:
        """The same for each of several runs, and quicker than one by one."""
        reports = assemble_each(jobs, self._context)
        return [
            self._completed(report, readings) for report, (_, readings) in zip(reports, jobs, strict=True)
        ]

    def _completed(self, report: Report, readings: Sequence[Reading]) -> Report:
        if documents := {r.name: r for r in readings if isinstance(r, DocumentReading)}:
            renumber(report, documents)
        report.warnings += self._warnings
        if not any(reading.lines for reading in readings):
            report.warnings.append("the input is empty")
        return report

    def read_file(self, path: str, *, named: bool = True, folder: str = "") -> Iterator[Reading | InputError]:
        """Each log in a file. A `BinaryInputError` is only a note: the user did not name that file."""
        return self.read(open_sources(path, folder, named=named))

    def one_run(
        self, paths: Sequence[str], name: str | None = None, *, folder: str = "", sift: Sieve = iter
    ) -> list[Report | InputError]:
        """The errors met in files, folders and archives, then one report for the logs that `sift` leaves."""
        found: list[Reading | InputError] = []
        for path in paths:
            for file in list_files(path, self._within):
                found += (
                    self.read(sift(open_sources(file, folder, named=file == path)))
                    if isinstance(file, str)
                    else [file]
                )
        name = name or (paths[0] if len(paths) == 1 and len(found) > 1 else None)
        return self.as_one_run(found, name)

    def as_one_run(
        self, found: Sequence[Reading | InputError], name: str | None
    ) -> list[Report | InputError]:
        readings = [item for item in found if isinstance(item, Reading)]
        answers: list[Report | InputError] = [item for item in found if isinstance(item, InputError)]
        if readings:
            readings, notes = _without_superseded(readings)
            answers.append(report := self.report(name or readings[0].name, readings))
            report.notes += notes
        return answers


def _without_superseded(readings: list[Reading]) -> tuple[list[Reading], list[str]]:
    """Less the files that only repeat a job, or hold an earlier attempt at it. The notes say so."""
    layouts = [entry for entry in arrange([r.name for r in readings], "") if isinstance(entry, Layout)]
    jobs = [job for layout in layouts for job in layout.jobs]
    superseded = {file for layout in layouts for file in layout.files}.difference(
        *(job.files for job in jobs)
    )
    kept = [reading for reading in readings if reading.name not in superseded]
    return kept, list(dict.fromkeys(job.note for job in jobs if job.note))


def analyzer_for(settings: Settings) -> Analyzer:
    """An analyzer is reused until one of the files that it was made from changes."""
    files = (*settings.rules, *filter(None, [settings.baseline]))
    return _analyzer(settings, tuple(map(_stamp, files)), threading.get_ident())


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return (status.st_ino, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else ()


@lru_cache(maxsize=32)
def _analyzer(settings: Settings, stamps: object, thread: int) -> Analyzer:
    """One for each thread, since a scanner's scratch space cannot be shared."""
    return Analyzer(settings)


def analyze(
    log: PathLike | bytes | BinaryIO | Sequence[PathLike],
    *,
    name: str | None = None,
    rules: Iterable[PathLike] = (),
    baseline: PathLike | None = None,
) -> Report:
    """Say what broke first in one run, where and why.

    `log` is a path, the log's bytes, or a binary file. Several paths, a folder or an archive are
    read as the files of one run. `rules` are rule files, and `baseline` is the log of a passing run.
    Raises `FirstfaultError` if a log or a rule file cannot be read.
    """
    settings = Settings(
        rules=tuple(os.fspath(path) for path in rules), baseline=os.fspath(baseline) if baseline else None
    )
    analyzer = analyzer_for(settings)
    if isinstance(log, str | os.PathLike):
        answers = analyzer.one_run([os.fspath(log)], name)
    elif isinstance(log, bytes) or hasattr(log, "read"):
        file = io.BytesIO(log) if isinstance(log, bytes) else cast("BinaryIO", getattr(log, "buffer", log))
        if isinstance(file, io.StringIO):
            file = io.BytesIO(file.read().encode(errors="replace"))
        answers = analyzer.as_one_run(list(analyzer.read(sources_in(file, name or "-"))), name)
    else:
        answers = analyzer.one_run([os.fspath(path) for path in log], name)
    errors = [answer for answer in answers if isinstance(answer, InputError)]
    fatal = [error for error in errors if not isinstance(error, SkippedInputError)]
    if not answers:
        raise FirstfaultError("no log was given")
    if fatal or not isinstance(report := answers[-1], Report):
        raise (fatal or errors)[0]
    report.warnings += (f"skipped {error}" for error in errors)
    return report
