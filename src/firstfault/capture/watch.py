"""Holds a process tree to its limits."""

import time
from typing import Literal

from firstfault.capture.logfile import LogFile
from firstfault.capture.tree import Tree
from firstfault.capture.units import Limits

Reason = Literal["time_limit", "inactivity", "log_limit", "memory_limit"]

_INTERVAL = 0.1
_OWN_SHARE = 0.03  # of a core, which looking may take
# Runtimes keep timers and collectors going while they wait. Less than this is not work.
_IDLE_SHARE = 0.02
_IDLE_SECONDS = 0.035


class Watch:
    def __init__(self, limits: Limits, tree: Tree, log: LogFile, *, measure: bool) -> None:
        self.limits = limits
        self.peak_memory = 0
        self._tree = tree
        self._log = log
        self._measure = measure or bool(limits.inactivity or limits.memory)
        self._started = self._active_at = self._next_look = time.monotonic()
        self._cpu = 0.0
        self._size = 0

    def excuse(self) -> None:
        """The tree has been held up through no fault of its own."""
        self._active_at = time.monotonic()

    def exceeded(self) -> Reason | None:
        now, limits = time.monotonic(), self.limits
        if limits.time and now - self._started >= limits.time:
            return "time_limit"
        if limits.log and self._log.is_flooded:
            return "log_limit"
        if not self._measure or now < self._next_look:
            return None
        own_time = time.thread_time()
        usage = self._tree.usage(self.peak_memory)
        interval = min(_INTERVAL, 0.01 + now - self._started)  # a short job is seen at least once
        self._next_look = now + max(interval, (time.thread_time() - own_time) / _OWN_SHARE)
        self.peak_memory = max(self.peak_memory, usage.memory)
        if limits.memory and usage.memory > limits.memory:
            return "memory_limit"
        if limits.inactivity:
            worked = usage.cpu - self._cpu > max(_IDLE_SECONDS, _IDLE_SHARE * limits.inactivity)
            if worked or self._log.size != self._size:
                self._active_at, self._cpu, self._size = now, usage.cpu, self._log.size
            self._cpu = min(self._cpu, usage.cpu)  # the time of a child that nobody waited for is lost
            if now - self._active_at >= limits.inactivity:
                return "inactivity"
        return None
