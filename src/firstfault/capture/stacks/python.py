"""Python's frames, from PyStack, and their place among the native ones."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from firstfault.capture.tracing.procfs import Mapping
from firstfault.model import Frame
from firstfault.patterns import Pattern

INSTALL = "pip install 'firstfault[capture]'"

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
    """Raises `ImportError` without PyStack, and gives nothing where PyStack fails.

    It runs in this process, which holds the threads stopped: under Yama no other may read them.
    """
    from pystack import engine

    logging.getLogger("pystack").setLevel(logging.CRITICAL)
    mode = engine.NativeReportingMode.ALL if native else engine.NativeReportingMode.OFF
    try:
        threads = engine.get_process_threads(pid, stop_process=False, native_mode=mode)
    except Exception:  # a process that has crashed can hold anything
        return read_threads(pid, native=False) if native else {}
    found: dict[int, PythonThread] = {}
    for thread in threads:
        frames = [_native_frame(frame) for frame in reversed(thread.native_frames)]
        entry = found.setdefault(thread.tid, PythonThread([], frames))
        for frame in thread.frames:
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
