"""A core file, as the lines that `firstfault run` would have written for its crash."""

import io
import mmap
import os
import shutil
import signal
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from msgspec.structs import replace

from firstfault import limits
from firstfault.dumps import gdb, mappings, python, transcript
from firstfault.dumps.corefile import Core
from firstfault.dumps.transcript import Process, ThreadStack
from firstfault.errors import InputError
from firstfault.formats.shared.signals import signal_name
from firstfault.frames.elf import open_elf, parse_elf
from firstfault.frames.names import base_name
from firstfault.logs.sources import Source
from firstfault.logs.streams import ByteStream
from firstfault.model import Frame

_RAISES = ("raise", "gsignal", "pthread_kill", "__GI_raise", "kill", "__GI_kill")
_NO_CRASH = (0, signal.SIGINT, 19)  # gcore, in or out of a debugger; 19 is Linux's SIGSTOP
_CUT = "Raise `ulimit -c`, or systemd-coredump's ExternalSizeMax, and check that the disk has room"


def as_log(source: Source, exe: str | None, folders: Sequence[str]) -> Source:
    """`exe` is the program, and `folders` hold it or its libraries, where they have moved."""
    with _as_file(source) as (file, written), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if source.stream.warnings:
            raise InputError(source.name, f"the core file is not whole: {source.stream.warnings[0]}")
        if not (elf := parse_elf(data)):
            raise InputError(source.name, f"the core file is cut short or damaged in its header. {_CUT}")
        if len(data) < elf.full_size:
            sizes = f"it has {len(data):,} of its {elf.full_size:,} bytes"
            raise InputError(source.name, f"the core file is cut short: {sizes}. {_CUT}")
        core = Core(elf, written)
        if not (elf.wide and core.threads and core.program):
            raise InputError(source.name, "this core file is damaged, or is not of a 64-bit Linux process")
        unwinder = _Unwinder(source.name, core, file, exe, folders)
        text = "".join(f"{line}\n" for line in _lines(core, unwinder))
    stream = ByteStream(io.BytesIO(text.encode(errors="replace")))
    for warning in unwinder.warnings:
        stream.warn(warning)
    return replace(source, stream=stream)


@contextmanager
def _as_file(source: Source) -> Iterator[tuple[IO[bytes], float | None]]:
    """The core where a debugger can read it, and when it was written. A packed one gets a nameless copy."""
    stream, status = source.stream, None
    with suppress(OSError, AttributeError):
        status = os.fstat(stream.root.file.fileno())  # type: ignore[attr-defined]
    written = status.st_mtime if status and stat.S_ISREG(status.st_mode) else None
    if written and not stream.parent:
        with open(stream.file.fileno(), "rb", closefd=False) as file:  # type: ignore[attr-defined]
            yield file, written
        return
    with tempfile.TemporaryFile() as copy:
        try:
            while data := stream.read(limits.MIB):
                if data.count(0) < len(data):
                    copy.write(data)
                else:  # a hole takes no space, so it does not count against the limit on unpacking
                    copy.seek(len(data), os.SEEK_CUR)
                    stream.root.unpacked -= len(data)
            copy.truncate()
            copy.flush()
        except OSError as error:
            reason = (
                f"no room to unpack the core file in {tempfile.gettempdir()} ({error.strerror}); set TMPDIR"
            )
            raise InputError(source.name, reason) from None
        yield copy, written


class _Unwinder:
    """Names frames only from files that are the ones that the process ran."""

    def __init__(
        self, name: str, core: Core, file: IO[bytes], exe: str | None, folders: Sequence[str]
    ) -> None:
        assert core.program
        self.warnings: list[str] = []
        self._name, self._core, self._descriptor = name, core, file.fileno()
        program, problem = core.find(core.program, folders, exe and os.path.abspath(exe))
        if not program:
            raise InputError(name, f"{problem}. Give the program that dumped this core with --exe")
        self.warnings += filter(None, [problem])
        self._program = program
        self._names = core.libraries()
        matches = {mapped: core.find(mapped, folders) for mapped in self._names.values()}
        self._files = {core.program: program} | {m: match.path for m, match in matches.items() if match.path}
        self._problems = {mapped: match.problem for mapped, match in matches.items() if not match.path}

    def stacks(self, threads: Sequence[int]) -> dict[int, list[Frame]]:
        native = self._native()
        calls = self._python()
        stacks = {}
        for thread in threads:
            frames = self._trusted(mappings.credible(native.get(thread, []), self._core.mappings))
            own = calls[thread].calls if thread in calls else []
            stacks[thread] = python.merge(frames, own, is_whole=len(frames) < gdb.FRAMES)
        with open_elf(self._program) as elf:
            unnamed = [f for frames in stacks.values() for f in frames if f.module == self._core.program]
            if elf and not calls and not elf.has_lines and not any(frame.line for frame in unnamed):
                lack = "has no debug information" if elf.has_section(".symtab") else "is stripped"
                self.warnings.append(f"{self._program} {lack}; give a build that has it with --exe")
        return stacks

    def abort_message(self) -> str:
        found = (pair for pair in self._files.items() if base_name(pair[0]).startswith(("libc.so", "libc-")))
        return next((self._core.abort_message(*pair) for pair in found), "")

    def _native(self) -> dict[int, list[Frame]]:
        if debugger := shutil.which("gdb"):
            files = {
                name: self._files[mapped] for name, mapped in self._names.items() if mapped in self._files
            }
            with tempfile.TemporaryDirectory(prefix="firstfault-") as folder:
                return gdb.backtraces(debugger, self._program, self._descriptor, gdb.link_all(folder, files))
        threads: python.Threads = {}
        with suppress(ImportError):
            threads = python.read_core(self._descriptor, self._program, native=True)
        if not threads:
            raise InputError(self._name, "reading this core file needs gdb; install it")
        # PyStack opens each library at the path that the core has for it.
        moved = (mapped for mapped in self._names.values() if self._files.get(mapped, mapped) != mapped)
        self._problems |= {mapped: f"{mapped} has moved, and only gdb can follow" for mapped in moved}
        return {number: thread.native for number, thread in threads.items()}

    def _python(self) -> python.Threads:
        if not python.is_python(self._core.mappings):
            return {}
        if any(
            "libpython" in mapped and self._files.get(mapped) != mapped for mapped in self._names.values()
        ):
            self.warnings.append("there are no Python frames, since that build of Python is not at its path")
            return {}
        try:
            threads = python.read_core(self._descriptor, self._program, native=False)
        except ImportError:
            self.warnings.append("install PyStack to get Python frames: pip install pystack")
            return {}
        if not threads:
            self.warnings.append("PyStack could not read the Python frames")
        return threads

    def _trusted(self, frames: list[Frame]) -> list[Frame]:
        """Up to the first frame whose library is not here, since only that library can show its caller."""
        for index, frame in enumerate(frames):
            mapping = mappings.mapping_at(self._core.mappings, int(frame.address or "0", 16))
            if mapping and (problem := self._problems.get(mapping.path)):
                self.warnings.append(f"{problem}, so the stack ends there. Give its folder with --binaries")
                frames = [*frames[:index], Frame(address=frame.address, language="native")]
                break
        mappings.place(frames, self._core.mappings, lambda mapped: self._files.get(mapped, ""))
        return frames


def _lines(core: Core, unwinder: _Unwinder) -> Iterator[str]:
    pid = core.pid or core.threads[0]
    if core.signal in _NO_CRASH:
        stacks = unwinder.stacks(core.threads)
        yield f"{transcript.ATTACHED}process {pid}, from its core file"
        yield from transcript.roster([Process(pid=pid, name=core.name)], "?")
        yield from transcript.threads(
            (ThreadStack(pid, core.name, *pair) for pair in stacks.items()), with_state=False
        )
        return
    ((thread, frames),) = unwinder.stacks(core.threads[:1]).items()
    if any((frame.function or "").endswith(_RAISES) for frame in frames[:4]):
        frames = gdb.below_handlers(frames, 1 if core.signal == signal.SIGABRT else 8)
    name = signal_name(core.signal) or f"SIG{core.signal}"
    _, _, code, value = core.info or (0, 0, 0, 0)
    address = value if name in ("SIGSEGV", "SIGBUS") and 0 < code < 128 else None
    sender = value & 0xFFFFFFFF if code <= 0 and value & 0xFFFFFFFF != pid else None
    notice = transcript.crash_notice(pid, core.name, name, address, sender)
    if name == "SIGABRT":
        yield from map(transcript.plain, unwinder.abort_message().splitlines()[:1])
    yield f"{transcript.PREFIX}{notice}"
    yield f"{transcript.PREFIX}the command was ended by {name}"
    yield transcript.heading(notice)
    yield from transcript.threads([ThreadStack(pid, core.name, thread, frames)], with_state=False)
