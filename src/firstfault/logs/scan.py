"""Finds literal triggers in one native pass, so that Python never loops over every line."""

import threading
from collections.abc import Sequence
from queue import SimpleQueue

import hyperscan

Hits = list[tuple[int, int]]  # where a trigger ends, and which it is, in the order of the text


class Scanner:
    def __init__(self, triggers: Sequence[str]) -> None:
        self.triggers = list(triggers)
        self._database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
        self._database.compile(
            expressions=[trigger.encode() for trigger in self.triggers],
            ids=list(range(len(self.triggers))),
            elements=len(self.triggers),
            literal=True,
        )

    def new_scratch(self) -> hyperscan.Scratch:
        """The working memory that each further thread needs."""
        return hyperscan.Scratch(self._database)

    def scan(self, data: bytes, scratch: hyperscan.Scratch | None = None) -> Hits:
        hits: Hits = []
        add = hits.append

        def found(trigger: int, start: int, end: int, flags: int, context: object) -> None:
            add((end, trigger))

        self._database.scan(data, match_event_handler=found, scratch=scratch)
        hits.sort()
        return hits

    def first_trigger(self, text: str) -> int | None:
        """Where in a line the first trigger starts."""
        data = text.encode()
        starts = [end - len(self.triggers[trigger].encode()) for end, trigger in self.scan(data)]
        return len(data[: min(starts)].decode()) if starts else None


class BackgroundScan:
    """Scans chunks on another core, in the order given, while this one reads and decodes the next."""

    def __init__(self, scanner: Scanner) -> None:
        self._chunks: SimpleQueue[bytes | None] = SimpleQueue()
        self._hits: SimpleQueue[Hits | BaseException] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, args=(scanner, scanner.new_scratch()), daemon=True)
        self._thread.start()

    def _work(self, scanner: Scanner, scratch: hyperscan.Scratch) -> None:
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
