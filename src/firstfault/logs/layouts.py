"""Knows, by their names alone, the files that a tool spreads one job's log over.

GitHub Actions: `N_job.txt` is a whole job, and `job/N_step.txt` repeats it step by step.
torchrun's `--log-dir`: `RUN/attempt_N/RANK/` holds `stdout.log`, `stderr.log` and `error.json`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from firstfault.patterns import Pattern

_FOLDER = r"(?s)(?P<folder>.*[/\\!]|)"
_NUMBERED = Pattern(_FOLDER + r"(?:(?P<number>-?\d{1,20})_(?P<name>[^/\\]+)|system)\.txt")
_LAST_PART = Pattern(_FOLDER + r"(?P<name>[^/\\]+)[/\\]")
_FIRST_STEP = "Set up job"
_RANK_FILE = Pattern(
    _FOLDER + r"attempt_(?P<attempt>\d{1,9})[/\\]"
    r"(?:(?P<rank>\d{1,9})[/\\](?P<file>std(?:out|err)\.log|error\.json)|filtered_std(?:out|err)\.log)"
)


class Job(Struct, frozen=True, order=True):
    name: str
    files: tuple[str, ...]
    note: str | None = None


class Layout(Struct, frozen=True):
    """Jobs that ran together. `files` also has those that only repeat a job, or an earlier attempt at it."""

    jobs: tuple[Job, ...]
    files: tuple[str, ...]


def arrange(names: Sequence[str], root: str) -> list[str | Layout]:
    """The files in the folder or archive `root`, with each layout in the place of its first file."""
    owners = {
        file: layout for layout in (*_workflows(names), *_torchruns(names, root)) for file in layout.files
    }
    arranged: list[str | Layout] = []
    placed = set()
    for name in names:
        if (layout := owners.get(name)) is None:
            arranged.append(name)
        elif id(layout) not in placed:
            placed.add(id(layout))
            arranged.append(layout)
    return arranged


def rank_of(name: str) -> str | None:
    """The process that wrote one of torchrun's files, as its node counts them."""
    found = _RANK_FILE.fullmatch(name) if "attempt_" in name else None
    return f"rank {int(found['rank'])}" if found and found["rank"] else None


def job_of(name: str) -> str | None:
    """What a report calls the job, if this file is one of a workflow's `N_job.txt`."""
    found = _NUMBERED.fullmatch(name)
    return found["folder"] + found["name"] if found and found["name"] else None


class _Numbered(Struct, frozen=True, order=True):
    number: int
    name: str  # of a job or a step; empty for the runner's `system.txt`
    file: str


def _workflows(names: Sequence[str]) -> Iterator[Layout]:
    folders: defaultdict[str, list[_Numbered]] = defaultdict(list)
    for name in names:
        if name.endswith(".txt") and (found := _NUMBERED.fullmatch(name)):
            folders[found["folder"]].append(_Numbered(int(found["number"] or 0), found["name"] or "", name))
    runs: defaultdict[str, dict[str, list[_Numbered]]] = defaultdict(dict)
    for folder, steps in folders.items():
        if job := _LAST_PART.fullmatch(folder):
            runs[job["folder"]][job["name"]] = sorted(steps)
    for folder, steps_by_job in runs.items():
        if layout := _workflow(
            folder, sorted(job for job in folders.get(folder, ()) if job.name), steps_by_job
        ):
            yield layout


def _workflow(folder: str, whole: list[_Numbered], steps_by_job: dict[str, list[_Numbered]]) -> Layout | None:
    told_whole = {_letters(job.name) for job in whole}
    counts = Counter(job.name for job in whole)
    jobs = [Job(folder + job.name if counts[job.name] == 1 else job.file, (job.file,)) for job in whole]
    files: list[str] = []
    for name, steps in steps_by_job.items():
        if _letters(name) not in told_whole:
            if not any(step.name == _FIRST_STEP for step in steps):
                continue
            jobs.append(Job(folder + name, tuple(step.file for step in steps if step.name)))
        files += (step.file for step in steps)
    return Layout(tuple(sorted(jobs)), (*files, *(job.file for job in whole))) if files else None


def _letters(job: str) -> str:
    """A file and a folder may differ in what replaces the characters that neither can hold."""
    return "".join(filter(str.isalnum, job))


class _RankFile(Struct, frozen=True):
    attempt: int
    rank: int | None
    kind: str | None
    file: str


def _torchruns(names: Sequence[str], root: str) -> Iterator[Layout]:
    runs: defaultdict[str, list[_RankFile]] = defaultdict(list)
    for name in names:
        if "attempt_" in name and (found := _RANK_FILE.fullmatch(name)):
            rank = int(found["rank"]) if found["rank"] else None
            runs[found["folder"]].append(_RankFile(int(found["attempt"]), rank, found["file"], name))
    log_dirs = {run: part["folder"] if (part := _LAST_PART.fullmatch(run)) else run for run in runs}
    counts = Counter(log_dirs.values())
    for run, files in runs.items():
        # A run's own folder has a random name, which no later run would share.
        name = log_dirs[run] if counts[log_dirs[run]] == 1 else run
        name = max(root, name[:-1], key=len)
        if job := _last_attempt(name, [file for file in files if file.rank is not None]):
            yield Layout((job,), tuple(file.file for file in files))


def _last_attempt(name: str, files: list[_RankFile]) -> Job | None:
    if not (attempts := sorted({file.attempt for file in files})):
        return None
    last = [file for file in files if file.attempt == attempts[-1]]
    has_stderr = {file.rank for file in last if file.kind == "stderr.log"}  # which `error.json` repeats
    judged = [file for file in last if file.kind != "error.json" or file.rank not in has_stderr]
    judged.sort(key=lambda file: (file.rank, file.kind != "stdout.log"))
    note = f"torchrun made {len(attempts)} attempts. The last, attempt_{attempts[-1]}, is judged."
    return Job(name, tuple(file.file for file in judged), note if len(attempts) > 1 else None)
