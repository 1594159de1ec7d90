"""Finds literal triggers in one native pass, so that Python never loops over every line."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

from firstfault import limits
from firstfault.cache import Entry

if TYPE_CHECKING:
    from queue import SimpleQueue

    import hyperscan

    _Slot = SimpleQueue["Hits | BaseException"]

Hits = list[tuple[int, int]]  # where a trigger ends, and which it is, in the order of the text

# Loading the compiled triggers takes as long as looking for each in turn in about this much text.
_COMPILE_AFTER = 8 * limits.KIB
_THREADS = 3  # scanning takes two or three times as long as reading
_CALL_COST = 100  # in bytes of text


@cache
def can_scan_natively() -> bool:
    """Hyperscan's x86 builds die of SIGILL without SSE4.2, which StringZilla counts under Westmere."""
    import stringzilla

    is_x86 = hasattr(os, "uname") and os.uname().machine in ("x86_64", "amd64")
    return not is_x86 or bool({"westmere", "haswell"} & set(stringzilla.__capabilities__))


class Scanner:
    """Any number of threads may use one."""

    def __init__(self, triggers: Sequence[str]) -> None:
        self.triggers = list(triggers)
        self._literals = [trigger.encode() for trigger in triggers]
        self._scanned = 0
        self._local = threading.local()

    @cached_property
    def _database(self) -> "hyperscan.Database":
        import hyperscan
        import stringzilla

        # A database suits one kind of CPU, and the nodes of a cluster share their user's cache.
        key = (getattr(hyperscan, "__version__", None), stringzilla.__capabilities__, self._literals)
        entry = Entry("triggers", ascii(key).encode())
        if stored := entry.read():
            with suppress(hyperscan.error):
                return hyperscan.loadb(stored, hyperscan.HS_MODE_BLOCK)
        database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
        count = len(self._literals)
        database.compile(expressions=self._literals, ids=list(range(count)), elements=count, literal=True)
        entry.write(hyperscan.dumpb(database))
        return database

    def compile(self) -> None:
        """Now rather than on demand, so that forked workers share the result."""
        self._scanned += _COMPILE_AFTER
        self.scan(b"\n")

    def _native(self) -> tuple["hyperscan.Database", "hyperscan.Scratch"]:
        """Each thread needs working memory of its own."""
        if not hasattr(self._local, "native"):
            import hyperscan

            database = self._database
            self._local.native = (database, hyperscan.Scratch(database))
        native: tuple[hyperscan.Database, hyperscan.Scratch] = self._local.native
        return native

    def scan(self, data: bytes) -> Hits:
        hits: Hits = []
        add = hits.append

        def found(trigger: int, start: int, end: int, flags: int, context: object) -> None:
            add((end, trigger))

        self._scanned += len(data) + _CALL_COST
        if self._scanned > _COMPILE_AFTER and can_scan_natively():
            database, scratch = self._native()
            database.scan(data, match_event_handler=found, scratch=scratch)
        else:
            for trigger, start in enumerate(map(data.find, self._literals)):
                while start >= 0:
                    add((start + len(self._literals[trigger]), trigger))
                    start = data.find(self._literals[trigger], start + 1)
        hits.sort()
        return hits

    def first_trigger(self, text: str) -> int | None:
        """Where in a line the first trigger starts."""
        data = text.encode()
        starts = [end - len(self._literals[trigger]) for end, trigger in self.scan(data)]
        return len(data[: min(starts)].decode()) if starts else None


class BackgroundScan:
    """Scans chunks on other cores while this one reads and decodes the next. Hits come in the order given."""

    def __init__(self, scanner: Scanner) -> None:
        from queue import SimpleQueue

        # Once glibc has freed a block this large, it reuses the chunks' memory instead of returning it.
        bytes(16 * limits.MIB)
        self._new_slot: Callable[[], _Slot] = SimpleQueue
        self._work: SimpleQueue[tuple[bytes, _Slot] | None] = SimpleQueue()
        self._slots: deque[_Slot] = deque()
        self._scanner = scanner
        self._threads = [
            threading.Thread(target=self._serve, daemon=True)
            for _ in range(min(_THREADS, limits.usable_cores() - 1))
        ]
        for thread in self._threads:
            thread.start()

    def _serve(self) -> None:
        for data, slot in iter(self._work.get, None):
            try:
                slot.put(self._scanner.scan(data))
            except BaseException as error:
                slot.put(error)

    def submit(self, data: bytes) -> None:
        self._slots.append(self._new_slot())
        self._work.put((data, self._slots[-1]))

    def next_hits(self) -> Hits:
        """Rather than wait for them, this thread scans the chunks that no other has taken."""
        from queue import Empty

        awaited = self._slots.popleft()
        with suppress(Empty):
            while awaited.empty() and (task := self._work.get_nowait()):
                task[1].put(self._scanner.scan(task[0]))
        if isinstance(hits := awaited.get(), BaseException):
            raise hits
        return hits

    def close(self) -> None:
        for _ in self._threads:
            self._work.put(None)
        for thread in self._threads:
            thread.join()
