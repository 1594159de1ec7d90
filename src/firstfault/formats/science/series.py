"""The numbers that a run prints as it goes, by name: `loss=0.13`, or a column under a heading."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from firstfault.logs.lines import Line
from firstfault.patterns import Pattern

_LINE_CHARACTERS = 600  # from its end, which is where a progress bar has its latest values
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d{1,3})?|nan|NaN|NAN|[iI]nf(?:inity)?|INF)"
_WORD = r"[A-Za-z][\w/.-]*"
_PAIR = Pattern(
    rf"\b(?P<name>{_WORD}(?: {_WORD}){{0,2}}?)['\"]?(?: *[:=] *| (?:is|was) | +|\t)"
    rf"(?:tensor\()?(?P<value>{_NUMBER})(?:$|[\s,;|)\]}}])"
)
_CELL = Pattern(_NUMBER)
_COUNTERS = (
    Pattern(r"(?i)(?:\b|_)(?P<unit>step|iter(?:ation)?|cycle|batch)\b['\"]?[ :=#\[]*(?P<count>\d+)"),
    Pattern(r"(?i)\b(?P<unit>epoch)\b['\"]?[ :=#\[]*(?P<count>\d+(?:\.\d+)?)"),
    Pattern(rf"^(?P<unit>Time) = (?P<count>{_NUMBER})"),
    Pattern(r"^\s*(?P<count>\d+) +[A-Za-z]"),
)
_FIRST_HEADING = Pattern(r"(?i)#?(?:\w*step|it(?:er\w*)?|epoch|cycle|time)")


class Sample(Struct, frozen=True):
    value: float
    printed: str
    line: Line
    step: str | None  # such as "step 6"


def _cells(text: str) -> list[str]:
    return text.replace("|", " ").replace(",", " ").split()


def is_row(text: str) -> bool:
    cells = _cells(text[-_LINE_CHARACTERS:])
    return len(cells) > 1 and all(map(_CELL.fullmatch, cells))


def _step_in(text: str) -> str | None:
    for counter in _COUNTERS:
        if found := counter.search(text):
            return f"{found.groupdict().get('unit', 'iteration').lower()} {found['count']}"
    return None


def _samples(lines: Iterable[Line]) -> Iterator[tuple[str, str, Line, str | None]]:
    """Each number's name, text, line and step. A step holds until a line names another."""
    headings: list[str] = []
    step = None
    for line in lines:
        # What nearly every line starts with is taken for a prefix, even a table's first column.
        text = (line.prefix + line.text)[-_LINE_CHARACTERS:]
        cells = _cells(text if is_row(text) else line.text[-_LINE_CHARACTERS:])
        if len(cells) > 1 and all(map(_CELL.fullmatch, cells)):
            if len(cells) == len(headings):
                step = f"{headings[0].lstrip('#').lower()} {cells[0]}"
                yield from (
                    (name, cell, line, step) for name, cell in zip(headings[1:], cells[1:], strict=True)
                )
        elif len(cells) > 1 and _FIRST_HEADING.fullmatch(cells[0]) and not any(map(_CELL.match, cells)):
            headings = cells
        else:
            step = _step_in(text) or step
            yield from ((pair["name"], pair["value"], line, step) for pair in _PAIR.finditer(text))


def series_in(lines: Iterable[Line]) -> dict[str, list[Sample]]:
    series: defaultdict[str, list[Sample]] = defaultdict(list)
    for name, printed, line, step in _samples(lines):
        series[name].append(Sample(float(printed.lower().replace("d", "e")), printed, line, step))
    return series
