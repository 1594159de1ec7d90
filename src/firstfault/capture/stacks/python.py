"""Python's frames, from PyStack, and their place among the native ones."""

import faulthandler
import logging
import os
import pickle
import resource
import signal
import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from firstfault import limits
from firstfault.capture.tracing.procfs import Mapping
from firstfault.model import Frame
from firstfault.patterns import Pattern

_FRAMES = 2_000  # the innermost of each thread
_STACK_BYTES = 1 * limits.GIB  # only reserved
_SECONDS = 30
_DENIED = 77
_INTERPRETER = Pattern(r"/(?:lib)?python[\d.]*\w{0,3}(?:\.so[\d.]*)?(?: \(deleted\))?$|\.cpython-\d+")
_EVALUATOR = Pattern(r"_PyEval_EvalFrameDefault\b")
_PLUMBING = Pattern(
    r"_Py|PyEval_|PyObject_(?:Call|Vectorcall)|_TAIL_CALL_|[a-z_]*_(?i:vectorcall)|do_call_core$"
)

Calls = list[Frame]  # what one native call of the evaluator was running, innermost first


class PythonThread(NamedTuple):
    calls: list[Calls]  # innermost first
    native: list[Frame]


def is_python(mappings: Sequence[Mapping]) -> bool:
    return any(_INTERPRETER.search(path) for path in {mapping.path for mapping in mappings})


def read_threads(pid: int, *, native: bool) -> dict[int, PythonThread]:
    """Of a process that we hold stopped. Raises `ImportError` without PyStack; empty where PyStack fails.

    PyStack can crash on what a crashed program has left, so it runs in a fork. Under Yama only an ancestor
    may read a process, and only the tracer may read registers, so then it has to run here.
    """
    import pystack.engine  # noqa: F401 - loaded once, not in every fork

    logging.getLogger("pystack").setLevel(logging.CRITICAL)
    threads = _in_fork(pid)
    if threads is None:
        threads = _on_large_stack(pid)
    depth = max((sum(map(len, thread.calls)) for thread in threads.values()), default=0)
    return (native and 0 < depth < _FRAMES and _read(pid, native=True)) or threads


def _in_fork(pid: int) -> dict[int, PythonThread] | None:
    """`None` if a fork is not allowed to read the process."""
    with tempfile.TemporaryFile() as file:
        with warnings.catch_warnings(action="ignore"):  # it touches no lock of our other threads
            child = os.fork()
        if child == 0:
            try:
                faulthandler.disable()
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
                signal.alarm(_SECONDS)
                os.close(os.open(f"/proc/{pid}/mem", os.O_RDONLY))
                pickle.dump(_on_large_stack(pid), file)
                file.flush()
                os._exit(0)
            except PermissionError:
                os._exit(_DENIED)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        file.seek(0)
        return None if status == _DENIED else {} if status else pickle.load(file)


def _on_large_stack(pid: int) -> dict[int, PythonThread]:
    """PyStack recurses once for each frame, so a program that overflowed its stack would overflow ours."""
    found: dict[int, PythonThread] = {}
    usual = threading.stack_size(_STACK_BYTES)
    try:
        thread = threading.Thread(target=lambda: found.update(_read(pid, native=False)))
        thread.start()
        thread.join()
    except RuntimeError:  # no room for such a stack
        pass
    finally:
        threading.stack_size(usual)
    return found


def _read(pid: int, *, native: bool) -> dict[int, PythonThread]:
    from pystack import engine

    mode = engine.NativeReportingMode.ALL if native else engine.NativeReportingMode.OFF
    try:
        threads = engine.get_process_threads(pid, stop_process=False, native_mode=mode)
    except Exception:  # a process that has crashed can hold anything
        return {}
    found: dict[int, PythonThread] = {}
    for thread in threads:
        frames = [_native_frame(frame) for frame in reversed(thread.native_frames)]
        entry = found.setdefault(thread.tid, PythonThread([], frames))
        for frame in deque(thread.frames, maxlen=_FRAMES):
            if frame.is_entry or not entry.calls:
                entry.calls.insert(0, [])
            code = frame.code
            line = code.location.lineno if code.location.lineno > 0 else None
            entry.calls[0].insert(0, Frame(code.scope, code.filename, line, language="python"))
    return found


def _native_frame(frame: Any) -> Frame:
    name = frame.symbol.removesuffix(" (inlined)").partition("@")[0]
    return Frame(
        function=None if name == "???" else name,
        file=frame.path if frame.linenumber else None,
        line=frame.linenumber or None,
        address=hex(frame.address),
        language="native",
        inlined=frame.symbol.endswith(" (inlined)"),
    )


def merge(native: Sequence[Frame], calls: Sequence[Calls], *, is_whole: bool) -> list[Frame]:
    """Put each run of Python frames where its evaluator stands. `is_whole` is false if `native` was cut."""
    merged: list[Frame] = []
    placed = 0
    for frame in native:
        if placed < len(calls) and _EVALUATOR.match(frame.function or ""):
            merged += calls[placed]
            placed += 1
        elif not (placed and _PLUMBING.match(frame.function or "")):
            merged.append(frame)
    if is_whole or not placed:
        merged += (frame for run in calls[placed:] for frame in run)
    return merged
