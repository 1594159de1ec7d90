"""Collects what the log will lack, at each crash and at a limit, and words it when the command has failed."""

import os
import signal
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing as closed_after
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from firstfault.capture import closing
from firstfault.capture.stacks.core import Memory, write_core
from firstfault.capture.stacks.gdb import TRAMPOLINE
from firstfault.capture.stacks.order import ThreadStack, suspicion
from firstfault.capture.stacks.snapshot import Snapshot
from firstfault.capture.tracing import procfs, syscalls
from firstfault.capture.tracing.tracer import Crash, Handled, Tracer
from firstfault.capture.tree import depth_of, resident_bytes
from firstfault.model import Frame

if TYPE_CHECKING:
    import psutil

_FIRST_CRASHES, _LAST_CRASHES = 3, 3  # tests may crash many children on purpose
_NOTICES = 200
_PROCESSES = 16  # whose stacks are taken at a limit
_FREE_SECONDS, _TIME_SHARE = 2.0, 0.05  # for PyStack, which works while a child waits to die
_PARALLEL = 4
_HANDLER_BYTES = 64 * 1024
_FAULTS = (signal.SIGSEGV, signal.SIGBUS)


class _Section(NamedTuple):
    notice: str
    snapshots: list[Snapshot]
    crash: Crash | None = None


class Evidence:
    def __init__(self, say: Callable[[str], None], cores: str | None) -> None:
        self.crash_signal: int | None = None  # of the last crash in any process
        self.notes: list[str] = []
        self._say = say
        self._cores = cores
        self._sections: list[_Section] = []
        self._crashes = 0
        self._busy: set[int] = set()
        self._weights: dict[int, int] = {}
        self._by_size = False
        self._started = time.monotonic()
        self._spent = 0.0

    @property
    def has_stacks(self) -> bool:
        return any(section.snapshots for section in self._sections)

    def at_crash(self, crash: Crash, tracer: Tracer, *, is_command: bool) -> None:
        started = time.monotonic()
        crash = crash._replace(handled=_origin(crash))
        info = crash.handled.info if crash.handled else crash.fatal
        address = info.address if info.number in _FAULTS and 0 < info.code < 128 else None
        sender = info.sender if info.code <= 0 and info.sender != crash.pid else None
        notice = closing.crash_notice(crash.pid, procfs.name(crash.pid), info.number, address, sender)
        if not crash.may_be_echo:
            self.crash_signal = info.number
        self._crashes += 1
        if not crash.may_be_echo and (self._crashes <= _NOTICES or is_command):
            self._say(notice)
        if self._cores:
            with tracer.holding(crash.pid) as threads:
                self._keep_core(self._cores, crash, threads)
        has_time = is_command or self._spent < _FREE_SECONDS + _TIME_SHARE * (started - self._started)
        other_stack = crash.handled.stack_pointer if crash.handled else None
        snapshot = Snapshot(crash.pid, [crash.thread], other_stack=other_stack, with_python=has_time)
        self._sections.append(_Section(notice, [snapshot], crash))
        if len(self._sections) > _FIRST_CRASHES + _LAST_CRASHES:
            self._sections.pop(_FIRST_CRASHES).snapshots[0].close()
            self.notes.append(
                f"Only the first {_FIRST_CRASHES} and the last {_LAST_CRASHES} crashes have their stacks."
            )
        self._spent += time.monotonic() - started

    def _keep_core(self, folder: str, crash: Crash, threads: list[int]) -> None:
        path = os.path.join(folder, f"core.{procfs.name(crash.pid).replace('/', '_')}.{crash.pid}")
        threads.sort(key=lambda thread: thread != crash.thread)
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with open(descriptor, "wb") as file, closed_after(Memory(crash.pid)) as memory:
                write_core(file, memory, memory.for_everything(), threads, crash.fatal.number)
        except OSError as error:
            self.notes.append(f"The core file {path} could not be written: {error.strerror}.")
        else:
            self.notes.append(f"A core file is at {path}")

    def at_limit(
        self,
        notice: str,
        members: "Sequence[psutil.Process]",
        tracer: Tracer | None,
        busy: set[int],
        *,
        by_size: bool,
    ) -> None:
        self._say(notice)
        self._sections.append(section := _Section(notice, []))
        if tracer is None:
            return
        self._busy, self._by_size = busy, by_size
        self._weights = {each.pid: (resident_bytes if by_size else depth_of)(each) for each in members}
        ranked = sorted(
            self._weights, key=lambda pid: (busy.isdisjoint(procfs.threads(pid)), -self._weights[pid])
        )
        if len(ranked) > _PROCESSES:
            self.notes.append(f"Stacks were taken from {_PROCESSES} of the {len(ranked)} processes.")
            ranked = list(dict.fromkeys([*ranked[: _PROCESSES - 1], members[0].pid]))
        for pid in ranked:
            with tracer.holding(pid) as threads:
                if threads:
                    section.snapshots.append(Snapshot(pid, threads))
                elif (state := procfs.status(pid, "State")[0]) == "D":
                    waits_in = procfs.read(pid, "wchan").decode(errors="replace") or "the kernel"
                    self.notes.append(f"{procfs.name(pid)} is in an uninterruptible wait, in {waits_in}.")
                elif state not in ("", "Z", "X"):
                    self.notes.append(
                        f"No stack could be taken from {procfs.name(pid)}: it cannot be traced."
                    )

    def lines(self) -> Iterator[str]:
        from concurrent.futures import ThreadPoolExecutor

        snapshots = [snapshot for section in self._sections for snapshot in section.snapshots]
        with ThreadPoolExecutor(min(_PARALLEL, os.cpu_count() or 1)) as pool:
            frames = dict(zip(snapshots, pool.map(Snapshot.stacks, snapshots), strict=True))
        for notice, taken, crash in self._sections:
            stacks = [
                ThreadStack(
                    each.pid,
                    each.name,
                    thread,
                    _below_handlers(found, crash.handled.handlers) if crash and crash.handled else found,
                    thread in self._busy,
                    self._weights.get(each.pid, 0),
                )
                for each in taken
                for thread, found in frames[each].items()
            ]
            if crash and crash.may_be_echo and not any(map(_calls_abort, stacks)):
                continue
            if len(stacks) > 1:
                stacks.sort(key=lambda stack: suspicion(stack, by_weight=self._by_size), reverse=True)
            yield from closing.section(notice, stacks, with_state=not crash and not self._by_size)
        yield from closing.notes([*(note for each in snapshots for note in each.notes), *self.notes])

    def close(self) -> None:
        for section in self._sections:
            for snapshot in section.snapshots:
                snapshot.close()


def _origin(crash: Crash) -> Handled | None:
    """The handled signal that this death belongs to, if any."""
    handled, fatal = crash.handled, crash.fatal
    if not handled or handled.info.number == fatal.number:
        return handled if handled and (fatal.code <= 0 or fatal == handled.info) else None
    if fatal.number != signal.SIGABRT or not (pointer := syscalls.stack_pointer(crash.thread)):
        return None
    # A handler may report a fault and then call `abort`, as the JVM's does. While a handler runs, the
    # kernel's record of its signal lies on the stack above it.
    origin = None
    with suppress(OSError), closed_after(Memory(crash.pid)) as memory:
        stack = memory.read(pointer, _HANDLER_BYTES)
        while handled:
            if struct.pack("iiiP", handled.info.number, 0, handled.info.code, handled.info.address) in stack:
                origin = handled
            handled = handled.outer
    return origin


def _calls_abort(stack: ThreadStack) -> bool:
    return any(frame.function in ("abort", "__GI_abort") for frame in stack.frames[:20])


def _below_handlers(frames: list[Frame], handlers: int) -> list[Frame]:
    """Without the frames of the handlers that reported the fault and raised its signal again."""
    ends = [
        index
        for index, frame in enumerate(frames[:-1][:60])
        if frame.function in (TRAMPOLINE, "__restore_rt")
    ]
    return frames[ends[:handlers][-1] + 1 :] if ends else frames
