"""Keeps a number of jobs running, and stores each result as it comes."""

import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from firstfault.api import Settings
from firstfault.capture.reading import report_on
from firstfault.capture.sweep import scratch
from firstfault.capture.sweep.job import Job
from firstfault.capture.sweep.progress import Progress
from firstfault.capture.sweep.results import Folder, Result, log_path
from firstfault.capture.sweep.worker import Worker, run_job_for_dask
from firstfault.errors import FirstfaultError
from firstfault.limits import usable_cores
from firstfault.runs.cluster import connect
from firstfault.runs.sweep_paths import attempt_path

_POLL_SECONDS = 0.1
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(Exception):
    def __init__(self, number: int) -> None:
        self.signal = number


class Sweep:
    def __init__(
        self,
        folder: Folder,
        settings: Settings,
        *,
        trace: bool,
        clean: Callable[[str], str],
        warn: Callable[[str], None],
    ) -> None:
        """`clean` makes a line safe to show: a cause's title is text from a log."""
        self._folder = folder
        self._out = os.path.abspath(folder.path)
        self._settings = settings
        self._trace = trace
        self._clean = clean
        self._warn = warn
        self._signal: int | None = None

    def run(self, plan: Sequence[Job], *, jobs: int | None, scheduler: str | None) -> list[Result]:
        """The results in the plan's order, with those of earlier runs. Raises `Stopped` on a signal."""
        results = self._folder.resume(plan)
        waiting = deque(job for job in plan if (job.variant, job.name) not in results)
        with ExitStack() as stack:
            client = stack.enter_context(connect(scheduler)) if scheduler and waiting else None
            stack.enter_context(self._catching_signals())
            progress = stack.enter_context(Progress(len(plan), list(results.values()), self._clean))
            width = jobs or (len(plan) if client else usable_cores())
            submit = self._on_cluster(client) if client else stack.enter_context(self._here(width))
            running: dict[Any, Job] = {}
            finished: SimpleQueue[Any] = SimpleQueue()
            while waiting or running:
                while waiting and len(running) < width:
                    job = waiting.popleft()
                    running[future := submit(job)] = job
                    future.add_done_callback(finished.put)
                progress.show_running([] if client else list(running.values()))
                job = running.pop(future := self._next(finished, client))
                if result := self._result_of(future, job):
                    self._folder.add(result)
                    results[job.variant, job.name] = result
                    progress.add(result)
                else:
                    self._warn(f"{job.variant}/{job.name} was killed from outside; run the sweep again")
        return [results[key] for job in plan if (key := (job.variant, job.name)) in results]

    def _next(self, finished: "SimpleQueue[Any]", client: Any) -> Any:
        while True:
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                future = None
            if self._signal:  # a batch system signals the jobs too, so what has just ended is not trusted
                raise Stopped(self._signal)
            if future is not None:
                return future
            if client and client.status != "running":
                raise FirstfaultError("the Dask scheduler is gone; the same command resumes")

    def _result_of(self, future: Any, job: Job) -> Result | None:
        try:
            result: Result | None = future.result()
        except FirstfaultError:
            raise
        except Exception as error:
            if not type(future).__module__.startswith("distributed"):
                raise
            raise FirstfaultError(f"Dask could not run {job.name}: {type(error).__name__}: {error}") from None
        if result:
            if result.status == "skip":
                result.reason = self._cause_in(log_path(self._out, job)) or "the setup failed"
            earlier = (
                attempt_path(self._out, job.variant, job.name, number) for number in range(1, result.attempts)
            )
            result.earlier = [self._cause_in(path) or "no cause found" for path in earlier]
        return result

    def _cause_in(self, path: str) -> str | None:
        with open(path, "rb") as log:
            roots = report_on(log, path, self._settings).roots
        return self._clean(roots[0].title) if roots else None

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def note(number: int, _: object) -> None:
            self._signal = self._signal or number

        heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, note) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def _here(self, width: int) -> Iterator[Callable[[Job], Any]]:
        cancelled = threading.Event()
        scratch.remove_leftovers(tempfile.gettempdir(), self._out)
        with (
            closing(Worker(self._out, self._trace, cancelled.is_set)) as worker,
            ThreadPoolExecutor(width) as pool,
        ):
            try:
                yield lambda job: pool.submit(worker.run, job)
            finally:
                cancelled.set()

    def _on_cluster(self, client: Any) -> Callable[[Job], Any]:
        """Closing the client cancels whatever is left."""
        return lambda job: client.submit(run_job_for_dask, job, self._out, self._trace, pure=False)
