"""Finds literal triggers in one native pass, so that Python never loops over every line."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from firstfault import limits

if TYPE_CHECKING:
    import hyperscan

Hits = list[tuple[int, int]]  # where a trigger ends, and which it is, in the order of the text

# Compiling the triggers takes as long as looking for each in turn in about this much text.
_COMPILE_AFTER = 48 * limits.KIB
_CALL_COST = 100  # in bytes of text


class Scanner:
    def __init__(self, triggers: Sequence[str]) -> None:
        self.triggers = list(triggers)
        self._literals = [trigger.encode() for trigger in triggers]
        self._scanned = 0

    @cached_property
    def _database(self) -> "hyperscan.Database":
        import hyperscan

        database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
        count = len(self._literals)
        database.compile(expressions=self._literals, ids=list(range(count)), elements=count, literal=True)
        return database

    def new_scratch(self) -> "hyperscan.Scratch":
        """The working memory that each further thread needs."""
        import hyperscan

        return hyperscan.Scratch(self._database)

    def scan(self, data: bytes, scratch: "hyperscan.Scratch | None" = None) -> Hits:
        hits: Hits = []
        add = hits.append

        def found(trigger: int, start: int, end: int, flags: int, context: object) -> None:
            add((end, trigger))

        self._scanned += len(data) + _CALL_COST
        if self._scanned > _COMPILE_AFTER:
            self._database.scan(data, match_event_handler=found, scratch=scratch)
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
    """Scans chunks on another core, in the order given, while this one reads and decodes the next."""

    def __init__(self, scanner: Scanner) -> None:
        import threading
        from queue import SimpleQueue

        self._chunks: SimpleQueue[bytes | None] = SimpleQueue()
        self._hits: SimpleQueue[Hits | BaseException] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, args=(scanner, scanner.new_scratch()), daemon=True)
        self._thread.start()

    def _work(self, scanner: Scanner, scratch: "hyperscan.Scratch") -> None:
        while (data := self._chunks.get()) is not None:
            try:
                self._hits.put(scanner.scan(data, scratch))
            except BaseException as error:
                self._hits.put(error)

    def submit(self, data: bytes) -> None:
        self._chunks.put(data)

    def next_hits(self) -> Hits:
        if isinstance(hits := self._hits.get(), BaseException):
            raise hits
        return hits

    def close(self) -> None:
        self._chunks.put(None)
        self._thread.join()
