"""Sorts the logs of a folder, an archive or a workflow run into jobs, and gives a report for each."""

from collections.abc import Iterable, Mapping, Sequence

from firstfault.api import Analyzer
from firstfault.dumps import holds_ranks
from firstfault.errors import InputError
from firstfault.logs.layouts import Job, Layout, arrange
from firstfault.logs.sources import Source, list_files, printable
from firstfault.model import Report, Status
from firstfault.reading.dispatch import Reading
from firstfault.runs.cancelled import excuse_cancelled
from firstfault.runs.ranks import file_holds_ranks, with_ranks_together
from firstfault.runs.saved import without_saved

Answer = Report | InputError

_STATUSES = {"success": Status(status="ok"), "failure": Status(status="fail")}


def list_inputs(path: str, within: Sequence[str] = ()) -> list[str | Layout | InputError]:
    """The path itself, or what a folder holds."""
    entries = list(list_files(path, within))
    if entries == [path]:
        return [path]
    files = [entry for entry in entries if isinstance(entry, str)]
    arranged = with_ranks_together(arrange(files, path), path, file_holds_ranks)
    return [*(entry for entry in entries if isinstance(entry, InputError)), *arranged]


def read_layout(analyzer: Analyzer, layout: Layout, folder: str = "") -> list[Answer]:
    """The jobs of a layout on disk. `folder` is where relative paths start."""
    found = {
        file: list(analyzer.read_file(file, named=False, folder=folder))
        for job in layout.jobs
        for file in job.files
    }
    errors = [item for items in found.values() for item in items if isinstance(item, InputError)]
    readings = {file: item for file, items in found.items() for item in items if isinstance(item, Reading)}
    return [*errors, *_judge(analyzer, layout.jobs, readings)]


def read_sources(
    analyzer: Analyzer, sources: Iterable[Source | InputError], path: str
) -> list[Answer | Reading]:
    """The saved reports and the jobs in one file or at one URL. A log of no job is left unjudged."""
    found: list[Reading | InputError] = []
    saved: list[Answer] = []
    jobs, conclusions, of_ranks = [], {}, set()
    for source in without_saved(sources, analyzer.rules, saved):
        if isinstance(source, Source) and source.inside and holds_ranks(source):
            of_ranks.add(source.name)
        found += analyzer.read([source])
        if isinstance(source, Source) and source.job:
            jobs.append(Job(source.job.name, (source.name,)))
            conclusions[source.job.name] = source.job.conclusion
    readings = {item.name: item for item in found if isinstance(item, Reading)}
    if not jobs and all(name == printable(path) for name in readings):  # as most files, it is one log
        return [*saved, *found]
    if jobs:
        layouts = [Layout(tuple(jobs), tuple(readings))]
    else:
        members = [name for name in readings if name != printable(path)]
        root = printable(path)
        arranged = with_ranks_together(arrange(members, root), root, of_ranks.__contains__)
        layouts = [entry for entry in arranged if isinstance(entry, Layout)]
    claimed = {file for layout in layouts for file in layout.files}
    reports = [report for layout in layouts for report in _judge(analyzer, layout.jobs, readings)]
    reports = [_concluded(report, conclusions.get(report.log)) for report in reports]
    rest = (item for item in found if isinstance(item, InputError) or item.name not in claimed)
    return [*saved, *reports, *rest]


def _concluded(report: Report, conclusion: str | None) -> Report:
    """A step may be allowed to fail, and a job may fail without a word, so GitHub knows best."""
    if conclusion not in _STATUSES:
        return report
    from firstfault.runs.status import with_status

    return with_status(report, _STATUSES[conclusion])


def _judge(analyzer: Analyzer, jobs: Sequence[Job], readings: Mapping[str, Reading]) -> list[Report]:
    reports = []
    for job in jobs:
        if own := [readings[file] for file in job.files if file in readings]:
            reports.append(report := analyzer.report(printable(job.name), own))
            report.notes += filter(None, [job.note])
    return excuse_cancelled(reports)
