"""Unwraps one line: decoding, carriage returns, prefixes."""

from collections.abc import Callable

from msgspec import Struct

from firstfault.logs import prefixes
from firstfault.logs.learn import Layer, learn_layer
from firstfault.logs.pastes import CONTINUED
from firstfault.patterns import Match

_SAMPLE_LINES = 48
_MAX_LAYERS = 3


class Line(Struct, gc=False):
    """A line as readers see it: no prefix, no colour and no white space at its end."""

    number: int
    text: str
    tags: tuple[str, ...] = ()  # the process that printed it, from the outermost prefix inwards
    time: str | None = None
    prefix: str = ""  # all that was taken off, if a part was learnt: that may have been `step 6 loss: `

    @property
    def process(self) -> str | None:
        for tag in reversed(self.tags):
            if tag.startswith("rank "):
                return tag
        return self.tags[-1] if self.tags else None

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())


def decode(raw: bytes) -> str:
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode(errors="replace")
        if text.replace("\ufffd", "").isascii():  # no sign of UTF-8, so one byte is one character
            text = raw.decode("cp1252", errors="replace")
    return text.replace("\0", "") if "\0" in text else text


class Unwrapper:
    """Strips the known prefixes, and those that this log's head shows on nearly every line."""

    def __init__(self, head: bytes, first_trigger: Callable[[str], int | None]) -> None:
        self.label_kind = "rank"  # what the number in a `3: ` prefix stands for
        self._layers: list[Layer] = []
        raw = head.split(b"\n", 400)[:400]
        # Some pastes put an empty line after every line.
        self.double_spaced = len(raw) > 8 and not any(map(bytes.strip, raw[1::2]))
        if len(raw) > _SAMPLE_LINES:  # runs of neighbours, since line numbers and turns show only there
            run = _SAMPLE_LINES // 3
            middle = (len(raw) - run) // 2
            raw = raw[:run] + raw[middle : middle + run] + raw[-run:]
        raw = [line.lstrip(CONTINUED)[:400].rstrip().split(b"\r")[0] for line in raw]
        raw = [line for line in raw if line and not line.startswith((b"```", b"~~~"))]
        while len(self._layers) < _MAX_LAYERS:
            texts = [self.unwrap(line, 0).text for line in raw]
            if not (layer := learn_layer(texts, first_trigger)):
                break
            self._layers.append(layer)

    def unwrap(self, raw: bytes, number: int, trigger: str | None = None) -> Line:
        """Of a line that carriage returns redrew, keep the last state, or the one with `trigger`."""
        text = (raw.decode() if raw.isascii() and 0 not in raw else decode(raw)).rstrip()
        if "\r" in text:
            return self._redrawn(text, number, trigger)
        found = prefixes.KNOWN.match(text)
        if not found and not self._layers:
            return Line(number, text)
        tags: list[str] = []
        rest, time = self._strip(text, found, tags)
        return Line(number, rest, tuple(tags), time, text[: len(text) - len(rest)] if self._layers else "")

    def _redrawn(self, text: str, number: int, trigger: str | None) -> Line:
        tags: list[str] = []
        first, _, rest = text.partition("\r")
        end = -1 if trigger is None else text.find("\r", max(text.rfind(trigger), 0))
        first, time = self._strip(first, prefixes.KNOWN.match(first), tags)
        if end == len(text) - len(rest) - 1:
            return Line(number, first.rstrip(), tuple(tags), time)
        own_tags: list[str] = []
        text = (text if end < 0 else text[:end]).rpartition("\r")[2]
        text, own_time = self._strip(text, prefixes.KNOWN.match(text), own_tags)
        tags += (tag for tag in own_tags if tag not in tags)
        return Line(number, text.rstrip(), tuple(tags), own_time or time)

    def _strip(self, text: str, found: Match | None, tags: list[str]) -> tuple[str, str | None]:
        """`found` is the first known prefix."""
        text, time = prefixes.strip_from(found, tags) if found else (text, None)
        for layer in self._layers:
            text, inner_time = prefixes.strip_known(layer.strip(text, tags, self.label_kind), tags)
            time = time or inner_time
        return text, time
