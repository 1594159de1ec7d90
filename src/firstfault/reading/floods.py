"""Keeps a log that prints one harmless trigger line a million times from costing a million calls."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from firstfault.logs.scan import Scanner
from firstfault.precompiled import precompiled
from firstfault.reading.reader import Reader

_DIGITS = b"0123456789"
_TIMES_SEEN = 200  # before a line's wording is passed over
_WORDINGS = 20_000
_NUMBER = precompiled(r"\d{1,20}")


def depends_on_numbers(readers: Iterable[Reader], text: str) -> bool:
    """Whether a line that no reader starts on could with other numbers, as `exit code 0` could."""
    variants = [_NUMBER.sub(number, text) for number in ("0", "1", "9", "11", "137")]
    return any(reader.start.search(variant) for reader in readers for variant in variants)


@cache
def _without_digits(triggers: tuple[str, ...]) -> Scanner:
    return Scanner([trigger.encode().translate(None, _DIGITS).decode() or "\n" for trigger in triggers])


class Floods:
    """The wordings, which are lines less their digits, that keep coming and that no reader wants."""

    def __init__(self, triggers: Sequence[str]) -> None:
        self.omits: dict[bytes, bool] = {}  # for each: whether it is a failure that goes unread
        self._triggers = triggers
        self._seen: defaultdict[bytes, int] = defaultdict(int)

    def has_become_one(self, raw: bytes) -> bool:
        """Count an unwanted line. True once for each wording, when it has come often enough."""
        wording = raw.translate(None, _DIGITS)
        if wording in self._seen or (len(self._seen) < _WORDINGS and len(raw) < 1000):
            self._seen[wording] += 1
        return self._seen.get(wording) == _TIMES_SEEN

    def add(self, raw: bytes, omitted: bool) -> None:
        self.omits[raw.translate(None, _DIGITS)] = omitted

    def in_line(self, raw: bytes) -> bool | None:
        return self.omits.get(raw.translate(None, _DIGITS))

    def in_chunk(self, data: bytes) -> int | None:
        """If every trigger in a chunk is part of a flood, how many failures go unread there."""
        lines = data.translate(None, _DIGITS).split(b"\n")
        wordings = set(lines)
        if _without_digits(tuple(self._triggers)).scan(b"\n".join(wordings.difference(self.omits))):
            return None
        omitted = {wording for wording in wordings if self.omits.get(wording)}
        return sum(map(omitted.__contains__, lines)) if omitted else 0
