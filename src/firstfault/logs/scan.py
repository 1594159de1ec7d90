"""Finds literal triggers in one native pass, so that Python never loops over every line."""

from collections.abc import Sequence

import hyperscan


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

    def scan(self, data: bytes) -> list[tuple[int, int]]:
        """Where each trigger ends, and which it is, in the order of the text."""
        hits: list[tuple[int, int]] = []
        add = hits.append

        def found(trigger: int, start: int, end: int, flags: int, context: object) -> None:
            add((end, trigger))

        self._database.scan(data, match_event_handler=found)
        hits.sort()
        return hits
