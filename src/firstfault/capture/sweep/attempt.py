"""The program that supervises one attempt at a job. A sweep starts it with the log's file descriptor.

Its input brings the job as a line of JSON and then stays open. When that closes, even because the
sweep was killed, it kills the job. Its output is an `Attempt`, as JSON.
"""

import os
import resource
import shutil
import stat
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import NoReturn

import msgspec

from firstfault.capture import environment, signals
from firstfault.capture.launch import Command
from firstfault.capture.logfile import LogFile
from firstfault.capture.supervisor import Ending, Interrupted, Supervisor
from firstfault.capture.sweep.job import Attempt, Job
from firstfault.capture.tree import Tree

INTERRUPTED = 130


def judge(ending: Ending, *, in_setup: bool) -> Attempt:
    status = ending.status
    attempt = Attempt(status="fail" if status else "ok", exit_code=status if status >= 0 else None)
    # A shell reports its child's death as 128 plus the signal, and a test runner as a plain failure.
    number = -status if status < 0 else status - 128 if status - 128 in signals.CRASHES else ending.crash
    if ending.limit:
        attempt.status, attempt.reason = "kill", ending.limit
        number = -status if status < 0 else None
    elif status and in_setup:
        attempt.status = "skip"
    elif status and number:
        attempt.status = "crash"
    attempt.signal = signals.name_of(number) if status and number else None
    return attempt


def _remove(folder: str) -> None:
    """Package managers make their stores read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, _ in os.walk(folder):
        for path in (parent, *(os.path.join(parent, name) for name in folders)):
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _abandon(scratch: str) -> NoReturn:
    try:
        Tree().kill()
        _remove(scratch)
    finally:
        os._exit(INTERRUPTED)


def _peak_memory(sampled: int) -> int | None:
    """The kernel knows a spike that sampling missed, but counts what a child had from us before `exec`."""
    unit = 1 if sys.platform == "darwin" else 1024
    largest, own = (
        resource.getrusage(who).ru_maxrss * unit for who in (resource.RUSAGE_CHILDREN, resource.RUSAGE_SELF)
    )
    return max(sampled, largest if largest > own or not sampled else 0) or None


def main() -> None:
    job, trace = msgspec.json.decode(
        sys.stdin.buffer.readline() or sys.exit(INTERRUPTED), type=tuple[Job, bool]
    )
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    log = LogFile(descriptor, job.limits.log)
    supervisor = Supervisor(log, job.limits, job=True, trace=trace)
    scratch = tempfile.mkdtemp(prefix="firstfault-")
    is_abandoned = threading.Event()

    def watch_the_sweep() -> None:
        os.read(0, 1)
        is_abandoned.set()
        _abandon(scratch)

    watcher = threading.Thread(target=watch_the_sweep, daemon=True)
    watcher.start()
    given = {
        "TMPDIR": scratch,
        "PWD": job.folder,
        "FIRSTFAULT_JOB": job.name,
        "FIRSTFAULT_VARIANT": job.variant,
    }
    variables = environment.with_better_logs(environment.inherited() | given | job.env)
    started = time.monotonic()
    try:
        ending = supervisor.run(Command(job.setup, variables, job.folder)) if job.setup else Ending(0)
        if not (in_setup := bool(ending.status or ending.limit)):
            ending = supervisor.run(Command(job.command, variables, job.folder))
        attempt = judge(ending, in_setup=in_setup)
        attempt.seconds = round(time.monotonic() - started, 3)
        attempt.peak_memory = _peak_memory(supervisor.watch.peak_memory)
        if is_abandoned.is_set():
            watcher.join()
        supervisor.finish(ending, "setup" if in_setup else "command")
    except Interrupted:
        _abandon(scratch)
    finally:
        Tree().kill()
        _remove(scratch)
    if log.error:
        sys.exit(f"its log cannot be written: {log.error.strerror}")
    os.write(1, msgspec.json.encode(attempt))


if __name__ == "__main__":
    main()
