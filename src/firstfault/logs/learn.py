"""Learns prefixes that nobody listed, from the log's own lines."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from firstfault.logs.prefixes import KNOWN, LABEL
from firstfault.precompiled import precompiled

MAX_PREFIX = 200
_NEARLY_ALL = 0.9
_KINDS_AFTER_A_WORD = 4

_TOKEN = precompiled(r"\w[\w.\-/]{0,120}| {1,80}|.")
_NAME = r"\w[\w.\-/]{0,120}"
_NUMBER = r"\d[\d.\-/]{0,40}"
_LEVELS = frozenset(["TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL"])
# A source file, a date, a duration or a message's code.
_NOT_A_PROCESS = precompiled(r"\.[a-z]{1,3}$|^\d+[-/.]|^\d{8}|^[A-Z]{1,4}\d{4}$")
_PLACE = precompiled(r"\s{0,40}[^\s:\[]{1,200}\.[A-Za-z+]\w{0,5}[:(]\d{1,9}+(?!\])")
_LEVEL = precompiled("|".join(sorted(_LEVELS, reverse=True)))
_NUMBERED = precompiled(r" {0,8}(\d{1,9})(\t|: ?|-| ?[|│] ?|\. | {1,2}|$)")
_DIGITS = precompiled(r"\d+")
_OPENING, _CLOSING = "[(<{", "])>}"
_STRONG_ENDS = "])>}|»│›\t"

# What tools put before their own lines. The readers need it, even when every line has it.
_OWN_TEXT = precompiled(
    r"""\s{0,40}(?:
        \#\d | \#\s | @\s | at\s | File\s" | frame\s\#? | ==\d{1,9}== | --\d{1,9}-- | [│┃╭╰] | E\s\s
      | \[\d{1,7}\]PETSC | \[[\w.-]{1,80}:\s{0,3}\d{1,9}\s?[\]:] | \[\s{0,3}\d{1,3}%\] | \[\d{1,6}/\d{1,6}\]
      | \[(?:INFO|ERROR|WARNING)\](?!\s?\[\w) | \[[\s=A-Z-]{10}\] | npm\s | make(?:\[\d{1,3}\])?:
      | Exception\s | \[?[IWEF]\d{4,8}\s | [IWEF]\s\S{1,200}:\d
      | (?:ERROR|FAIL|FAILED|Error|error|WARNING|warning|E|W)\b:?\s
      | (?:srun|slurm\w{0,8}|forrtl|bash|sh|ld|collect2|kernel)[\w.\[\]-]{0,60}:
      | \S{0,200}/(?:ld|bash|sh)[.\w]{0,8}:
      | (?:[A-Za-z]:)?[^\s:\[]{1,200}\.[A-Za-z+]\w{0,5}(?::\d|\(\d|:\s(?:line|In)\s|::|:\()
    )""",
    re.VERBOSE | re.ASCII,
)
# Python draws a margin down the side of an exception group.
_OWN_MARGIN = precompiled(r" {0,40}\+(?: Exception Group Traceback|-\+-{10})")


class Layer:
    """A prefix that nearly every line of a log has."""

    def __init__(self, source: str) -> None:
        self.pattern = re.compile(source)

    def strip(self, text: str, tags: list[str], label_kind: str) -> str:
        if not (found := self.pattern.match(text)):
            return text
        if found.lastgroup:
            tags.append(f"{label_kind} {int(found['label'])}")
        elif found.lastindex:
            tag = " ".join(found.groups())
            tags.append(tag if not tag.isdecimal() else f"rank {int(tag)}" if len(tag) < 4 else f"pid {tag}")
        return text[found.end() :]


def learn_layer(lines: Sequence[str], first_trigger: Callable[[str], int | None]) -> Layer | None:
    """The prefix that `lines` share."""
    lines = [line for line in lines if line]
    if len(lines) < 2:
        return None
    if lines[0][0] == " " and (indent := min(len(line) - len(line.lstrip(" ")) for line in lines)):
        # A Markdown code block, unless the spaces pad numbers, as with `cat -n` and `srun --label`.
        is_aligned = all(_NUMBERED.match(line) and not KNOWN.match(line, indent) for line in lines)
        if not is_aligned:
            return Layer(f" {{0,{indent}}}")
    # Most logs have no such prefix, which their first characters already show.
    kinds = ["w" if (first := line.lstrip()[:1]).isalnum() else first for line in lines]
    if max(map(kinds.count, set(kinds))) < _NEARLY_ALL * len(lines):
        return None
    labelled = sum(map(bool, map(LABEL.match, lines))) >= _NEARLY_ALL * len(lines)
    if numbers := _line_numbers(lines) or (Layer(LABEL.pattern) if labelled else None):
        # A stack's frames are numbered too, but the line that starts its report is not.
        others = [line for line in lines if not numbers.pattern.match(line)]
        return None if any(first_trigger(line) is not None for line in others) else numbers
    return None if _is_listed(lines) else _shared_prefix(lines, first_trigger)


def _line_numbers(lines: Sequence[str]) -> Layer | None:
    """As `cat -n`, `grep -n`, `less -N` and editors show them."""
    found = [match for line in lines if (match := _NUMBERED.match(line))]
    if len(found) < _NEARLY_ALL * len(lines):
        return None
    numbers = [int(match[1]) for match in found]
    steps = [after - before for before, after in pairwise(numbers)]
    if min(steps, default=0) < 1 or 2 * sum(step <= 2 for step in steps) < len(steps):
        return None
    separator = min((match[2] for match in found if match.end() < len(match.string)), key=len, default="")
    if separator == ": " and (numbers[0] == 0 or len({_shape(line) for line in lines}) == 1):
        return None  # ranks that speak in order
    return Layer(rf" {{0,8}}\d{{1,9}}(?:{re.escape(separator)}|{re.escape(separator.rstrip())}$|$)")


def _shared_prefix(lines: Sequence[str], first_trigger: Callable[[str], int | None]) -> Layer | None:
    """Walks all lines a token at a time, for as long as they agree."""
    rows = [(line, len(line) - len(line.lstrip(" "))) for line in lines]
    columns: list[list[str]] = []
    wordings: dict[str, str] = {}
    triggers: dict[str, int] = {}
    best = depth = 0
    while len(columns) < 40:
        column, rows = _next_column(rows)
        if len(rows) < _NEARLY_ALL * len(lines) or rows[0][1] > MAX_PREFIX:
            break
        columns.append(column)
        depth += (column[0] in _OPENING) - (column[0] in _CLOSING and depth > 0)
        if depth or not _can_end(columns, rows):
            continue
        if not wordings:
            wordings = {line: _shape(line) for line in lines}
            triggers = {line: start for line in lines if (start := first_trigger(line)) is not None}
        # A prefix stands before all kinds of text. A thousand progress lines are only one kind.
        if len({wordings[line] for line, _ in rows}) < max(2.0, 0.8 * len(set(wordings.values()))):
            break
        # The lines that start reports have the prefix too, and their triggers come after it.
        if 2 * len({line for line, end in rows if end <= triggers.get(line, -3) + 2}) < len(triggers):
            break
        best = len(columns)
        if _is_listed([line[position:].removeprefix(" ") for line, position in rows]):
            break
    return Layer(_source(columns[:best])) if best else None


def _is_listed(lines: Sequence[str]) -> bool:
    """Whether most lines start with something that has a meaning of its own."""
    listed = sum(bool(KNOWN.match(line) or LABEL.match(line) or _OWN_TEXT.match(line)) for line in lines)
    return 2 * listed > len(lines) or any(map(_OWN_MARGIN.match, lines))


def _next_column(rows: list[tuple[str, int]]) -> tuple[list[str], list[tuple[str, int]]]:
    """The next token of each line that agrees with the majority. Padding before it is skipped."""
    by_kind: dict[str, list[tuple[str, str, int]]] = {}
    for line, position in rows:
        token = _TOKEN.match(line, position)
        if token and token[0][0] == " ":
            token = _TOKEN.match(line, token.end())
        if token:
            kind = "w" if _is_word(token[0]) else token[0]
            by_kind.setdefault(kind, []).append((token[0], line, token.end()))
    agreed = max(by_kind.values(), key=len, default=[])
    return [token for token, _, _ in agreed], [(line, end) for _, line, end in agreed]


def _is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"


def _can_end(columns: list[list[str]], rows: list[tuple[str, int]]) -> bool:
    """A prefix ends with punctuation. The more its words vary, the plainer that end has to be."""
    last = columns[-1][0]
    if _is_word(last):
        return _ends_in_a_word(columns, rows)
    if last in _OPENING or last in "\"'`,.=/\\@_":
        return False
    spaced = sum(line[end : end + 1] in ("", " ") for line, end in rows) >= _NEARLY_ALL * len(rows)
    if not spaced and last not in _STRONG_ENDS and columns[-2:-1] and columns[-2][0] not in _CLOSING:
        return False
    if len(columns) == 1:
        return spaced and last in ">|│$"
    wordings = [{_DIGITS.sub("", token) for token in set(column)} - _LEVELS for column in columns]
    varied = [len(wording) for wording in wordings if len(wording) > 1]
    if not varied:
        return True
    return last in _STRONG_ENDS and len(varied) <= 2 and 3 * max(varied) <= len(rows)


def _ends_in_a_word(columns: list[list[str]], rows: list[tuple[str, int]]) -> bool:
    """Such as a time in seconds. Nothing marks its end, so it must never vary and much else must."""
    if any(line[end : end + 1] not in ("", " ", "\t") for line, end in rows):
        return False
    if any(len({_shape(token) for token in set(column)}) > 1 for column in columns):
        return False
    return len({_shape(line[end:]).partition(" ")[0] for line, end in rows}) >= _KINDS_AFTER_A_WORD


def _source(columns: list[list[str]]) -> str:
    parts = []
    for index, column in enumerate(columns):
        if not _is_word(column[0]):
            part = re.escape(column[0])
        elif all(token[0].isdigit() for token in column):
            part = _NUMBER if all(re.fullmatch(_NUMBER, token) for token in column) else _NAME
        elif len(wordings := {_masked(token) for token in column}) == 1 and column[0] not in _LEVELS:
            part = wordings.pop()
        else:
            part = _NAME
        if _is_word(column[0]):
            part += r"(?![\w.\-/])"  # one way to match, so no backtracking
        parts.append(f"({part})" if _names_a_process(columns, index) else part)
    return " {0,80}+" + " {0,80}+".join(parts) + " ?"


def _masked(text: str) -> str:
    return _DIGITS.sub(r"\\d{1,20}+", re.escape(text))


def _names_a_process(columns: list[list[str]], index: int) -> bool:
    """Processes take turns; a clock or a counter never comes back to an earlier value."""
    column = columns[index]
    values = set(column)
    if not _is_word(column[0]) or values & _LEVELS or _NOT_A_PROCESS.search(column[0]):
        return False
    for step in (-1, 1):  # part of a clock, or the line of a logger's call
        if 0 <= index + 2 * step < len(columns) and columns[index + step][0] in ":,":
            other = columns[index + 2 * step][0]
            if column[0][0].isdigit() and (other[0].isdigit() or "." in other):
                return False
    if len(values) == 1:  # the others may speak later
        return column[0][-1].isdigit()
    turns = sum(before != after for before, after in pairwise(column))
    return turns >= len(values) and len(values) <= 0.6 * len(column)


def learn_lead(lead: str, following: Sequence[str]) -> re.Pattern[str] | None:
    """The part of the text before a report's first words that the lines after it repeat.

    The rest of that text is something else, such as a progress bar that lacked its line feed.
    """
    following = [line for line in following if line]
    if not following or _PLACE.match(lead):
        return None
    ends = [token.end() for token in _TOKEN.finditer(lead[:MAX_PREFIX]) if token[0].strip()]
    # A listed prefix behind it has to come off by itself, since it may name a process.
    listed = (end for end in ends if KNOWN.match(lead, end + lead.startswith(" ", end)))
    last = next((end for end in listed if not _is_word(lead[end - 1]) or lead[end] == " "), MAX_PREFIX)
    for end in reversed([end for end in ends if end <= last]):
        prefix = lead[:end]
        if _is_word(prefix[-1]) and not lead.startswith((" ", "\t"), end):
            continue
        if prefix[-1] in _OPENING or sum(map(prefix.count, "[(")) > sum(map(prefix.count, "])")):
            continue
        # A logger's level may change from line to line, but a level alone is some tool's own word.
        any_level = len(_TOKEN.findall(prefix)) > 4
        shape = _shape(prefix, any_level)
        sharing = [_shape(line[:MAX_PREFIX], any_level).startswith(shape) for line in following]
        is_cut = _is_word(prefix[-1]) and end != last and bool(lead[end:].strip())
        if all(sharing) and len(sharing) > 2 if is_cut else sharing[0] or sum(sharing) >= 2:
            source = re.sub(r"(?:\\ )+", " {1,80}+", _masked(prefix.lstrip()))
            source = _LEVEL.sub(f"(?:{_LEVEL.pattern})", source) if any_level else source
            return re.compile(" {0,80}+" + source + (" ?" if lead.startswith(" ", end) else "\t?"))
    return None


def _shape(text: str, any_level: bool = False) -> str:
    text = _DIGITS.sub("0", " ".join(text.split()))
    return _LEVEL.sub("INFO", text) if any_level else text
