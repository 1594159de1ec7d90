"""Reads many inputs, here, in a process pool or on a Dask cluster. The answers are the same in each."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from firstfault import limits
from firstfault.api import Analyzer, Settings, analyzer_for
from firstfault.errors import InputError
from firstfault.logs.layouts import Layout
from firstfault.logs.sources import STANDARD_INPUT, is_url, open_sources
from firstfault.precompiled import keep_new
from firstfault.reading.dispatch import Reading
from firstfault.runs.sorting import Answer, list_inputs, read_layout, read_sources

Input = str | Layout | tuple[str, ...]  # a tuple holds the files of one run
Task = tuple[Input, bool]  # and whether the user named it
Batch = list[int]

# A file costs about as much as scanning this many bytes, however small it is.
_FILE_COST = 1 * limits.MIB
_POOL_PAYS_FROM = 100 * limits.MIB
_BATCH_COST = 32 * limits.MIB
_HELD_FINDINGS = 200  # of the logs that wait to be judged together


def collect(
    paths: Sequence[Input],
    settings: Settings,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[Answer]:
    """A report or an error for each log, in the order given. `progress` gets (done, total)."""
    analyzer_for(settings)  # a bad rule file or baseline is refused before any work
    entries: list[Task | InputError] = []
    for path in paths:
        files = list_inputs(path, settings.within) if isinstance(path, str) else [path]
        entries += (file if isinstance(file, InputError) else (file, file == path) for file in files)
    tasks = {index: entry for index, entry in enumerate(entries) if not isinstance(entry, InputError)}
    costs = {index: cost for index, (files, _) in tasks.items() if (cost := _cost(files))}
    if jobs is None:
        jobs = min(limits.usable_cores(), 1 + sum(costs.values()) // _POOL_PAYS_FROM)

    done: dict[int, list[Answer]] = {}
    if costs:
        batches = _batches(costs, jobs)
        work = [[tasks[index] for index in batch] for batch in batches]
        if scheduler:
            results = _on_cluster(work, settings, scheduler)
        elif min(jobs, len(work)) > 1:
            results = _in_pool(work, settings, jobs)
        else:
            results = enumerate(read_batch(batch, settings) for batch in work)
        for number, answers in results:
            done.update(zip(batches[number], answers, strict=True))
            if progress:
                progress(len(done), len(tasks))
    finished = len(done)
    for index, entry in enumerate(entries):
        if isinstance(entry, InputError):
            yield entry
        elif index in done:
            yield from done.pop(index)
        else:  # also whatever a dead worker left undone
            yield from read_batch([entry], settings)[0]
            finished += 1
            if progress:
                progress(finished, len(tasks))


def _cost(files: Input) -> int | None:
    """`None` for what only this process can read, such as standard input or a pipe."""
    if isinstance(files, Layout):
        files = tuple(file for job in files.jobs for file in job.files)
    total = 0
    for file in (files,) if isinstance(files, str) else files:
        try:
            status = os.stat(file)
        except OSError:
            return None
        if file == STANDARD_INPUT or file.startswith(("/dev/", "/proc/")) or not stat.S_ISREG(status.st_mode):
            return None
        total += _FILE_COST + status.st_size
    return total


def _batches(costs: dict[int, int], jobs: int) -> list[Batch]:
    target = min(_BATCH_COST, sum(costs.values()) // (16 * jobs))
    batches: list[Batch] = []
    size = target
    for index, cost in costs.items():
        if size >= target:
            batches.append([])
            size = 0
        batches[-1].append(index)
        size += cost
    return batches


def read_batch(tasks: Sequence[Task], settings: Settings, folder: str = "") -> list[list[Answer]]:
    """`folder` is where relative paths start, for a worker that runs elsewhere."""
    analyzer = analyzer_for(settings)
    answers: list[list[Answer]] = []
    unjudged, findings = [], 0
    for files, named in tasks:
        unjudged.append(found := _read(analyzer, files, named, folder))
        findings += sum(len(each.findings) for each in found if isinstance(each, Reading))
        if findings > _HELD_FINDINGS:
            answers += _judged(analyzer, unjudged)
            unjudged, findings = [], 0
    return answers + _judged(analyzer, unjudged)


def _judged(analyzer: Analyzer, found: Sequence[Sequence[Answer | Reading]]) -> list[list[Answer]]:
    jobs = [(each.name, [each]) for of_task in found for each in of_task if isinstance(each, Reading)]
    reports = iter(analyzer.reports(jobs))
    return [[next(reports) if isinstance(each, Reading) else each for each in of_task] for of_task in found]


def _read_in_worker(tasks: Sequence[Task], settings: Settings) -> list[list[Answer]]:
    answers = read_batch(tasks, settings)
    keep_new()  # the command itself never compiles what its workers need
    return answers


def _read(analyzer: Analyzer, files: Input, named: bool, folder: str) -> Sequence[Answer | Reading]:
    if isinstance(files, Layout):
        return read_layout(analyzer, files, folder)
    if isinstance(files, tuple):
        return analyzer.one_run(files, folder=folder)
    return read_sources(analyzer, open_sources(files, folder, named=named), files)


def _in_pool(
    work: list[list[Task]], settings: Settings, jobs: int
) -> Iterator[tuple[int, list[list[Answer]]]]:
    import multiprocessing
    import signal
    import sys
    import threading
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from concurrent.futures.process import BrokenProcessPool

    # A fork inherits the compiled triggers, but is safe only without other threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    analyzer_for(settings).prepare_for_many()
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    with suppress(BrokenProcessPool, OSError):  # what is left is read by this process
        pool = ProcessPoolExecutor(
            min(jobs, len(work)), context, signal.signal, (signal.SIGINT, signal.SIG_DFL)
        )
        try:
            futures = {
                pool.submit(_read_in_worker, tasks, settings): number for number, tasks in enumerate(work)
            }
            for future in as_completed(futures):
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield futures[future], future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _on_cluster(
    work: list[list[Task]], settings: Settings, scheduler: str
) -> Iterator[tuple[int, list[list[Answer]]]]:
    from firstfault.runs.cluster import run_each

    folder, baseline = os.getcwd(), settings.baseline
    settings = replace(
        settings,
        rules=tuple(map(os.path.abspath, settings.rules)),
        binaries=tuple(map(os.path.abspath, settings.binaries)),
        baseline=baseline if not baseline or is_url(baseline) else os.path.abspath(baseline),
        exe=settings.exe and os.path.abspath(settings.exe),
        source=settings.source and os.path.abspath(settings.source),
    )
    for number, answers in run_each(scheduler, read_batch, [(tasks, settings, folder) for tasks in work]):
        # A worker that cannot see a file has not answered for it.
        if not any(type(answer) is InputError for found in answers for answer in found):
            yield number, answers
