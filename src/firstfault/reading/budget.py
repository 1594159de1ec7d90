"""How much work one log may cost. Past that, a reader rests until the log's end, where the verdict is."""

from collections import defaultdict

from firstfault import limits
from firstfault.reading.reader import Reader
from firstfault.reading.state import LogState

_FIRST_CALLS = 10  # of a reader, which is heard even when others have used up the log's share
_LAST_BYTES = 4096


class Budget:
    def __init__(self, log: LogState) -> None:
        self.calls: defaultdict[Reader, int] = defaultdict(int)
        self.found: defaultdict[Reader, int] = defaultdict(int)
        self.judges: set[Reader] = set()  # those that have said how a run went
        self.tail_start = 0
        self.is_exceeded = False
        self._log = log

    def is_tight(self, reader: Reader, offset: int) -> bool:
        """Whether the copies of a report should only be counted."""
        is_flood = (
            self.calls[reader] >= limits.READ_IN_FULL or self._log.lines_pulled > limits.LINES_PULLED // 3
        )
        return is_flood and offset < self.tail_start

    def allows(self, reader: Reader, offset: int) -> bool:
        """Take one call from the budget."""
        log = self._log
        self.calls[reader] += 1
        if self.found[reader] < limits.FINDINGS_PER_READER and self.calls[reader] <= limits.CALLS_PER_READER:
            if log.lines_pulled <= limits.LINES_PULLED or self.calls[reader] <= _FIRST_CALLS:
                return True
        if offset >= self.tail_start and (
            log.lines_pulled <= 1.2 * limits.LINES_PULLED or log.window.size - offset < _LAST_BYTES
        ):
            return True
        if not reader.passive or self.found[reader] or reader in self.judges:
            self.is_exceeded = True
            log.warn(
                f"too many different {reader.name} reports: only the first and the last ones were read, "
                "so there are at least as many as counted"
            )
        return False
