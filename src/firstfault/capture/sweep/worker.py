"""Runs one job, with its retries, on the machine that calls it: the sweep's own, or a Dask worker."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress

import msgspec

from firstfault.capture.relay import above_standard
from firstfault.capture.sweep.job import Attempt, Job
from firstfault.capture.sweep.results import Result, attempt_path, is_sweep_folder, log_path, writing
from firstfault.capture.sweep.sandbox import bubblewrap
from firstfault.errors import FirstfaultError

_POLL_SECONDS = 0.1


def run_job(job: Job, out: str, trace: bool, is_cancelled: Callable[[], bool]) -> Result | None:
    """`None` if it was cancelled, or its supervisor was killed: that says nothing about the job."""
    log = log_path(out, job)
    with writing(log):
        os.makedirs(os.path.dirname(log), exist_ok=True)
        number = 1
        while os.path.exists(earlier := attempt_path(out, job, number)):
            os.unlink(earlier)
            number += 1
    for number in range(1, job.retries + 2):
        if is_cancelled() or not (attempt := _attempt(job, out, trace, is_cancelled)):
            return None
        if attempt.status == "ok" or number > job.retries:
            break
        with writing(kept := attempt_path(out, job, number)):
            os.makedirs(os.path.dirname(kept), exist_ok=True)
            os.replace(log, kept)
    assert attempt is not None
    return Result(
        job=job.name,
        variant=job.variant,
        attempts=number,
        flaky=attempt.status == "ok" and number > 1,
        definition=job.definition,
        **msgspec.structs.asdict(attempt),
    )


def run_job_for_dask(job: Job, out: str, trace: bool) -> Result | None:
    """Dask cannot stop a task's thread, but marks the task as cancelled, also when its client has died."""
    import distributed

    worker = distributed.get_worker()
    if not is_sweep_folder(out) or not os.path.isdir(job.folder):
        raise FirstfaultError(f"the Dask worker {worker.address} cannot see {out} and {job.folder}")
    task = worker.state.tasks.get(worker.get_current_task())
    return run_job(
        job, out, trace, lambda: bool(task and task.state == "cancelled") or "clos" in worker.status.name
    )


def _attempt(job: Job, out: str, trace: bool, is_cancelled: Callable[[], bool]) -> Attempt | None:
    wrapper = bubblewrap(job, job.sandbox, out) if job.sandbox else []
    with writing(path := log_path(out, job)):
        with suppress(FileNotFoundError):
            os.unlink(path)  # the supervisor of a sweep that was killed may still have it open
        log = above_standard(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666))
    arguments = [*wrapper, sys.executable, "-P", "-m", f"{__package__}.attempt", str(log)]
    with open(log, "rb"), tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.PIPE,
                stdout=answer,
                stderr=errors,
                pass_fds=[log],
                start_new_session=True,  # so that it outlives the sweep just long enough to kill the job
            )
        except OSError as error:
            raise FirstfaultError(f"{job.name}: cannot start its supervisor: {error.strerror}") from None
        assert process.stdin is not None
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(msgspec.json.encode((job, trace)) + b"\n")
            process.stdin.flush()
            while process.returncode is None and not is_cancelled():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        status = process.wait()
        if status < 0 or status > 128 or (status and is_cancelled()):
            return None
        answer.seek(0)
        errors.seek(0)
        with suppress(msgspec.DecodeError, OSError):
            attempt = msgspec.json.decode(answer.read(), type=Attempt)
            os.fsync(log)  # before the result, which says that the log is there
            return attempt
        last = (errors.read().decode(errors="replace").strip().splitlines() or [f"exit status {status}"])[-1]
    is_sandbox = job.sandbox and not last.startswith("its log")
    raise FirstfaultError(f"the sandbox cannot start: {last}" if is_sandbox else f"{job.name}: {last}")
