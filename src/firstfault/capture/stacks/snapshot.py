"""All that the stacks of a process can be made from after it has gone."""

import os
import shutil
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from typing import BinaryIO

from firstfault.capture.stacks import gdb, python
from firstfault.capture.stacks.core import Memory, write_core
from firstfault.capture.tracing import procfs, syscalls
from firstfault.capture.tracing.procfs import Mapping
from firstfault.frames.elf import open_elf
from firstfault.model import Frame

_PROGRAM = "/.program"


class Snapshot:
    """Taking one is quick. The slow part, `stacks`, is paid for only if the command fails.

    It has no file with a name, so nothing is left behind however this process ends.
    """

    def __init__(
        self, pid: int, threads: Sequence[int], *, other_stack: int | None = None, with_python: bool = True
    ) -> None:
        """The threads must be stopped under our trace. `other_stack` is one that a signal handler left."""
        self.pid = pid
        self.name = procfs.name(pid)
        self.notes: list[str] = []
        self._threads = threads
        self._gdb = shutil.which("gdb")
        self._resources = ExitStack()
        self._core: BinaryIO | None = None
        self._files: dict[str, int] = {}  # kept open, since a test's binaries are often deleted after it
        self._names: dict[str, str] = {}  # the path in `_files` for each name that gdb will look for
        self._mappings = procfs.mappings(pid)
        self._python: dict[int, python.PythonThread] = {}
        if not self._gdb:
            self.notes.append("Install gdb to get native frames.")
        else:
            try:
                self._copy(other_stack)
            except OSError as error:
                self.notes.append(f"The memory of {self.name} could not be copied: {error.strerror}.")
        if with_python and python.is_python(self._mappings):
            try:
                self._python = python.read_threads(pid, native=not self._core)
            except ImportError:
                self.notes.append("Install PyStack to get Python frames: pip install pystack")
            else:
                if not self._python:
                    self.notes.append(f"PyStack could not read the Python frames of {self.name}.")
                elif not self._gdb and any(thread.native for thread in self._python.values()):
                    self.notes.clear()

    def close(self) -> None:
        self._resources.close()

    def _copy(self, other_stack: int | None) -> None:
        pointers = [pointer for pointer in map(syscalls.stack_pointer, self._threads) if pointer]
        if not pointers:
            self.notes.append("Native frames are taken only from 64-bit programs on x86 and Arm.")
            return
        core = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - closed with the rest
        with closing(Memory(self.pid)) as memory:
            libraries = memory.libraries()
            ranges = memory.for_stacks([*pointers, *([other_stack] if other_stack else [])])
            write_core(core, memory, ranges, self._threads)
        self._keep(_PROGRAM, os.readlink(f"/proc/{self.pid}/exe"), f"/proc/{self.pid}/exe")
        for name, inside in libraries.items():
            if (mapping := self._mapping_at(inside)) and mapping.path.startswith("/"):
                with suppress(OSError):
                    self._keep(name, mapping.path, f"/proc/{self.pid}/root{mapping.path}")
        self._core = core

    def _keep(self, name: str, path: str, reachable_at: str) -> None:
        if path not in self._files:
            self._files[path] = os.open(reachable_at, os.O_RDONLY)
            self._resources.callback(os.close, self._files[path])
        self._names[name] = path

    def _mapping_at(self, address: int) -> Mapping | None:
        index = bisect_right(self._mappings, address, key=lambda mapping: mapping.start) - 1
        return self._mappings[index] if index >= 0 and address < self._mappings[index].end else None

    def _reachable(self, path: str) -> str:
        """The file's own path while that is still the same file, since debug files are sought beside it."""
        if path not in self._files:
            return path
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(self._files[path])):
                return path
        return f"/proc/{os.getpid()}/fd/{self._files[path]}"

    def _native(self) -> dict[int, list[Frame]]:
        if not self._core or not self._gdb:
            return {number: thread.native for number, thread in self._python.items()}
        files = {name: self._reachable(path) for name, path in self._names.items()}
        program = files.pop(_PROGRAM)
        if all(name.startswith("/") and os.path.realpath(name) == path for name, path in files.items()):
            return gdb.backtraces(self._gdb, program, self._core.fileno(), None)
        with tempfile.TemporaryDirectory(prefix="firstfault-") as root:
            return gdb.backtraces(self._gdb, program, self._core.fileno(), _link_all(root, files))

    def stacks(self) -> dict[int, list[Frame]]:
        """Each thread's frames, native and Python in call order, innermost first."""
        native = {thread: self._credible(frames) for thread, frames in self._native().items()}
        if self._core and not any(native.values()):
            self.notes.append(f"gdb gave no stack for {self.name}.")
        self._place([frame for frames in native.values() for frame in frames])
        stacks = {}
        for thread in self._threads:
            frames = native.get(thread, [])
            if not any(frame.function or frame.module for frame in frames):
                frames = []
            calls = self._python[thread].calls if thread in self._python else []
            stacks[thread] = python.merge(frames, calls, is_whole=len(frames) < gdb.FRAMES)
        return stacks

    def _credible(self, frames: list[Frame]) -> list[Frame]:
        """In code that was compiled at run time an unwinder loses its way, and takes data for callers."""
        for index, frame in enumerate(frames[1:], 1):
            if frame.address and not frame.function:
                mapping = self._mapping_at(int(frame.address, 16))
                if not mapping or "x" not in mapping.permissions:
                    return frames[:index]
        return frames

    def _place(self, frames: Sequence[Frame]) -> None:
        """Give each frame its module. One without a line also gets what `--symbolize` needs."""
        bases = {mapping.path: mapping.start for mapping in reversed(self._mappings)}
        build_ids: dict[str, str | None] = {}
        for frame in frames:
            mapping = self._mapping_at(int(frame.address, 16)) if frame.address else None
            if not frame.address or not mapping or not mapping.path.startswith(("/", "[vdso")):
                continue
            frame.module = mapping.path.removesuffix(" (deleted)")
            if not frame.line:
                if mapping.path not in build_ids:
                    with open_elf(self._reachable(mapping.path)) as elf:
                        build_ids[mapping.path] = elf.build_id if elf else None
                frame.offset = hex(int(frame.address, 16) - bases[mapping.path])
                frame.build_id = build_ids[mapping.path]


def _link_all(folder: str, files: dict[str, str]) -> str:
    """A tree in which each name leads to its file. It starts deep enough for a name to hold `..`."""
    depth = max(name.count("..") for name in files)
    root = os.path.join(folder, *["_"] * depth)
    os.makedirs(root, exist_ok=True)
    for name, path in files.items():
        link = os.path.join(root, name.lstrip("/"))
        with suppress(OSError):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(path, link)
    return root
