"""Finds the logs in a file, a folder, an archive, a URL or standard input. Nothing is unpacked to disk."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from firstfault import limits
from firstfault.errors import InputError, SkippedInputError
from firstfault.logs.layouts import job_of
from firstfault.logs.streams import ByteStream, Readable, decompressed

STANDARD_INPUT = "-"
_NAMED_LOGS = 3
_VERSION_CONTROL = {".git", ".hg", ".svn"}


class WorkflowJob(Struct, frozen=True):
    name: str
    conclusion: str | None  # GitHub's own word on it


class Source(Struct, frozen=True):
    """One log. Its stream is valid until the next source is asked for."""

    name: str
    stream: ByteStream
    inside: bool  # an archive's member, which the user did not name
    job: WorkflowJob | None = None  # if it came from GitHub
    lines_before: int = 0  # that were left out at its start


def is_url(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def ends_in_host(path: str) -> bool:
    """Whether it is a URL after which `:N` would be a port, and no line."""
    authority = path.partition("://")[2]
    host = authority.rpartition("@")[2].rpartition("]")[2]
    return is_url(path) and set(authority).isdisjoint("/?#") and set(host).isdisjoint(":!")


def is_within(path: str, folders: Sequence[str]) -> bool:
    """Whether a path, with its links followed, is in one of these folders."""
    real = os.path.join(os.path.realpath(path), "")
    return any(real.startswith(os.path.join(os.path.realpath(folder), "")) for folder in folders)


def list_files(path: str, within: Sequence[str] = ()) -> Iterator[str | InputError]:
    """The path itself, or every regular file below a folder, in a fixed order.

    If `within` names folders, a link that leads out of them is not followed.
    """
    if path != STANDARD_INPUT and os.path.isdir(path):
        if (whole := _whole_job(path)) and (not within or is_within(whole, within)):
            yield whole
        found = False
        for entry in _walk(path, set(), within):
            found = True
            yield entry
        if not found:
            yield InputError(path, "the folder holds no files")
    else:
        yield path


def _whole_job(folder: str) -> str | None:
    """A workflow's job is named as its folder, which may lack the steps. Its log lies beside that."""
    with suppress(OSError):
        if os.path.isfile(os.path.join(folder, "system.txt")) and len(os.listdir(folder)) == 1:
            parent = os.path.dirname(folder)
            files = (os.path.join(parent, name) for name in sorted(os.listdir(parent or ".")))
            return next((file for file in files if job_of(file) == folder and os.path.isfile(file)), None)
    return None


def _walk(folder: str, seen: set[tuple[int, int]], within: Sequence[str]) -> Iterator[str | InputError]:
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:  # a link back to a folder that was already read
            return
        seen.add((status.st_dev, status.st_ino))
        names = sorted(os.listdir(folder))
    except OSError as error:
        yield InputError(folder, describe(error))
        return
    if ".lock" in names and "results.jsonl" in names:  # a sweep's folder: its variants hold the jobs' logs
        names = [name for name in names if name not in (".lock", "results.jsonl", "attempts")]
    for name in names:
        path = os.path.join(folder, name)
        if within and os.path.islink(path) and not is_within(path, within):
            yield SkippedInputError(path, "this link leads out of the folders that may be read")
            continue
        try:
            mode = os.stat(path).st_mode
        except OSError as error:
            yield InputError(path, describe(error))
            continue
        if stat.S_ISDIR(mode) and name not in _VERSION_CONTROL:
            yield from _walk(path, seen, within)
        elif stat.S_ISREG(mode):  # a FIFO that nobody writes to would hold up the whole folder
            yield path


def describe(error: OSError) -> str:
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]


def printable(name: str) -> str:
    """A file name need not be UTF-8, but every output is."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def file_of(log: str) -> str:
    """The file, or the URL, that holds the log of this name."""
    if is_url(log):
        start = log.find("/", len("https://"))  # a password may hold the mark too
        mark = log.find("!", start if start >= 0 else log.rfind("@") + 1)
        return log if mark < 0 else log[:mark]
    if "!" not in log or os.path.exists(log):
        return log
    archives = (log[:index] for index, character in enumerate(log) if character == "!")
    return next((path for path in archives if path == STANDARD_INPUT or os.path.isfile(path)), log)


def open_sources(path: str, folder: str = "", *, named: bool = True) -> Iterator[Source | InputError]:
    """The logs in one file: the file itself, or the members of an archive. `path` may start in `folder`.

    It may also name one member, job or folder of an archive, as `run.zip!test` does.
    """
    file = path if folder else file_of(path)
    if file == path:
        yield from _open(path, folder, named)
        return
    if is_url(path):  # some servers have the mark in their own paths
        sources = _open(path, folder, named)
        if not isinstance(first := next(sources, None), InputError):
            yield from chain([first] if first else [], sources)
            return
    yield from _members(file, path)


def _members(file: str, path: str) -> Iterator[Source | InputError]:
    part = printable(path.removeprefix(file))
    others: list[str] = []
    errors: list[InputError] = []
    is_found = False
    for source in _open(file, "", named=True):
        if isinstance(source, InputError):
            errors.append(source)
            continue
        # A URL's password is no part of its members' names.
        names = [name for name in (source.job and source.job.name, job_of(source.name), source.name) if name]
        inner = [name[name.find("!") :] if is_url(file) else name[len(printable(file)) :] for name in names]
        if part in inner or inner[-1].startswith((part.rstrip("/") + "/", part + "!")):
            is_found = True
            yield replace(source, inside=inner[-1] != part)
        elif len(others) < _NAMED_LOGS:
            others.append(names[0])
    if not is_found:
        yield from errors
        if others:
            yield InputError(printable(path), f"there is no such log; name one such as {' or '.join(others)}")


def _open(path: str, folder: str, named: bool) -> Iterator[Source | InputError]:
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            yield InputError(path, "standard input is closed")
        else:
            yield from sources_in(sys.stdin.buffer, path)
        return
    if is_url(path):
        from firstfault.logs.download import open_url

        yield from open_url(path)
        return
    try:
        file = open(os.path.join(folder, path), "rb", buffering=0)  # noqa: SIM115 - closed below, after the error is told apart
    except OSError as error:
        yield InputError(printable(path), describe(error))
        return
    with file:
        status = os.fstat(file.fileno())
        # Stopping at the size of this moment ends the read of a file that is still growing.
        size = status.st_size if stat.S_ISREG(status.st_mode) and status.st_size else None
        for source in sources_in(file, printable(path), size):
            yield source if named or isinstance(source, InputError) else replace(source, inside=True)


def sources_in(file: Readable, name: str, size: int | None = None) -> Iterator[Source | InputError]:
    yield from _unpack(ByteStream(file, size=size), name, depth=0)


def _unpack(stream: ByteStream, name: str, depth: int) -> Iterator[Source | InputError]:
    for _ in range(limits.ARCHIVE_DEPTH):
        if (inner := decompressed(stream)) is None:
            break
        stream = inner
    start = stream.peek(512)
    is_zip = start.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if not is_zip and start[257:263] not in (b"ustar\0", b"ustar "):
        if not start and stream.warnings:
            yield InputError(name, stream.warnings[0])
        else:
            yield Source(name, stream, inside=depth > 0)
        return
    if depth >= limits.ARCHIVE_DEPTH:
        yield InputError(name, f"archives are nested more than {limits.ARCHIVE_DEPTH} deep")
        return

    from firstfault.logs import archives

    count = 0
    for member in archives.zip_members(stream) if is_zip else archives.tar_members(stream):
        count += 1
        if isinstance(member, str):
            yield InputError(name, member)
        elif count > limits.ARCHIVE_MEMBERS:
            yield InputError(name, f"only the first {limits.ARCHIVE_MEMBERS:,} members were read")
            return
        else:
            yield from _unpack(member.stream, f"{name}!{printable(member.name)}", depth + 1)
            if stream.exhausted:
                return
    if not count:
        yield InputError(name, "the archive holds no files")
