"""Rejoins text that was broken at a margin: by a terminal within words, or by a mail program between them.

Only a mail's source marks such a break. Otherwise the signs are that no line passes some width, that several
reach it, and that what follows those does not start as the log's other lines do.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

import stringzilla

from firstfault import limits
from firstfault.logs.documents.document import Document, Row
from firstfault.logs.lines import decode
from firstfault.patterns import Pattern

_TERMINAL_WIDTHS = range(40, 251)
_USUAL_WIDTHS = (72, 76, 78, 80, 100, 120, 132)
_MAIL_WIDTHS = range(66, 81)
_SAMPLE_LINES = 400  # of a long log
_SUSPICION = 0.5  # evidence that the readers have to confirm
_RULE_CHARACTERS = "-=_*~+#!─━⎯═"

_DIGITS = Pattern(r"0x[0-9a-f]+|\d+")
_OPENING = Pattern(r"\s*(?:\w+|\S\S?)?\W?")
# How a line ends: at the margin by design, as a whole, or in the middle of a phrase.
_SET_RIGHT = Pattern(r"(?:_ _ ?|\.\.\.|…|\[ {0,2}\d{1,3}%\]|[│┃╮╯|]| \*|-\*[/\\])$")
_NATURAL_END = Pattern(r"(?:[)\]}]|\w\.|\.\w+:\d+|\.so[.\d]*)$")
_AFTER_A_PLACE = Pattern(r"\.\w+:\d+$")
_OPEN_END = Pattern(r"(?:,| (?:address|and|at|by|for|from|in|of|on|the|to|with))$")
# What kind of line it is.
_NOT_PROSE = Pattern(r"\w/[\w.-]+/|0x\w|::\w|\w\.\w+:\d|Error\b")
_TABLE_ROW = Pattern(r"\S {3,}\S|\S  +$|\S +\| ")
# How a line starts: as one can, or, for `_NO_START`, as only the rest of one does.
_SPEAKER = Pattern(r"[\w./-]+(?:\[\d+\])?: ")
_CAPITAL_WORD = Pattern(r"\[?[A-Z][a-z]+ ")
_PROGRAM = Pattern(r"(?:srun|slurm\w*|make|bash|sh|ld|error|warning|note): |[\w./-]+: (?:line )?\w+: ")
_NO_START = Pattern(r"""[_:;),\]]|\.\w| \w|[^(\[]*[)\]]|[^"]*"[^"]*$""")
_FRESH_START = Pattern(
    r"\s{2,}\S|\t|#\d+\s|\[\s*[\w.@:/,%-]+\s*\].|==\d+==|\d{4}-\d\d-\d\d[T\s]|[IWEF]\d{4,8}\s|---|===|___|\*\*\*"
    r"|E\s\s\s|(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception|Warning):|(?:ERROR|WARNING|SUMMARY|FAILED|[Ee]rror|Warning)[:\s\[]"
    r"|Traceback|Stack trace|terminate called|(?:READ|WRITE) of"
    r"|Stacktrace|Caused by|During handling|make(?:\[\d+\])?:|collect2:|note:|npm "
)


def may_be_wrapped(head: bytes) -> bool:
    """A mere suspicion costs a second reading, so it counts only in a short log."""
    if _is_quoted_printable(head):
        return True
    is_long = len(head) == limits.HEAD_BYTES
    wrapping = _wrapping_of(_lines(_sample(head) if is_long else head))
    return wrapping is not None and (wrapping.evidence > _SUSPICION or not is_long)


def rejoin(data: bytes, warn: Callable[[str], None], *, is_whole: bool) -> Document | None:
    """`None` if the text is not wrapped after all, or too long to be mended."""
    lines = _lines(data)
    if _is_quoted_printable(data[: limits.HEAD_BYTES]):
        if is_whole:
            return Document(format="wrapped", rows=list(_unquoted(lines)))
        sign = "the text is wrapped as a mail's source"
    elif wrapping := _wrapping_of(lines):
        sign = f"the text looks hard-wrapped at {wrapping.width} columns"
        if is_whole:
            warning = f"{sign}, so its lines were rejoined; the unwrapped log would give a surer answer"
            is_doubtful = wrapping.evidence == _SUSPICION
            return Document(
                format="wrapped", rows=list(wrapping.rows()), warnings=[warning], is_doubtful=is_doubtful
            )
        if wrapping.evidence == _SUSPICION:
            return None
    else:
        return None
    warn(f"{sign}, and is too long to be rejoined, so the answer may be wrong")
    return None


def _sample(head: bytes) -> bytes:
    lines = head.split(b"\n", _SAMPLE_LINES)
    return head[: len(head) - len(lines[-1])] if len(lines) > _SAMPLE_LINES else head


def _lines(data: bytes) -> list[bytes]:
    data = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    return data.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\n").split(b"\n")


def _is_quoted_printable(head: bytes) -> bool:
    """It ends a broken line with `=`, and spells every other `=` as a code."""
    if not (stringzilla.contains(head, b"=\n") or stringzilla.contains(head, b"=\r\n")):
        return False
    if b"quoted-printable" in head:  # the headers are not encoded
        head = re.split(rb"\n\r?\n", head.partition(b"quoted-printable")[2], maxsplit=1)[-1]
    return not re.search(rb"=(?![0-9A-F]{2}|\r?\n|.?\Z)", head) and bool(
        re.search(rb"(?m)^.{72,75}=\r?$", head)
    )


def _unquoted(lines: list[bytes]) -> Iterator[Row]:
    from binascii import a2b_qp

    start = 0
    for end, line in enumerate(lines, 1):
        if not line.endswith(b"=") or end == len(lines):
            yield from (
                Row(start + 1, text) for text in decode(a2b_qp(b"\n".join(lines[start:end]))).split("\n")
            )
            start = end


def _wrapping_of(lines: list[bytes]) -> "_Wrapping | None":
    """The reading of the lines that has the most evidence, if any has enough."""
    longest = max(b"\r".join(lines).split(b"\r"), key=len)
    if len(longest) < _TERMINAL_WIDTHS.start or (
        b" " in longest.strip() and _size(longest) >= _TERMINAL_WIDTHS.stop
    ):
        return None
    measures: list[Callable[[bytes], int]] = [len]
    whole = b"".join(lines)
    if not whole.isascii():
        measures.append(_size)
    if b"\t" in whole:
        measures.append(lambda line: _size(line.expandtabs()))
    if b"\t" in whole or b"\r" in whole:  # as `fold` counts
        measures.append(_folded_size)
    found: list[_Wrapping] = []
    for measure in measures:
        sizes = list(map(measure, lines))
        if (width := max(sizes)) in _TERMINAL_WIDTHS and (width in _USUAL_WIDTHS or sizes.count(width) > 2):
            found.append(_WithinWords(lines, sizes, width))
        # A mail program leaves a word that is longer than a line as it is.
        longest_first = sorted(range(len(lines)), key=sizes.__getitem__, reverse=True)
        if (width := next((sizes[i] for i in longest_first if b" " in lines[i].strip()), 0)) in _MAIL_WIDTHS:
            found.append(_BetweenWords(lines, sizes, width))
    return max((wrapping for wrapping in found if wrapping.evidence), key=lambda w: w.evidence, default=None)


def _size(line: bytes) -> int:
    return len(line) if line.isascii() else len(line.decode(errors="replace"))


def _folded_size(line: bytes) -> int:
    return max(map(len, line.expandtabs().split(b"\r"))) if b"\r" in line else len(line.expandtabs())


def _opening(text: str) -> str:
    return _DIGITS.sub("0", found[0]) if (found := _OPENING.match(text)) else ""


def _is_rule(text: str) -> bool:
    return text[0] in _RULE_CHARACTERS and not text.strip(text[0])


def _fills_the_line(text: str) -> bool:
    """It is meant to reach the margin, as a rule, a title between rules or a table's row is."""
    return _is_rule((text.rstrip() or text)[-3:]) or bool(_SET_RIGHT.search(text[-8:]))


class _Wrapping:
    """One way in which the lines may have been broken. An index names the break after that line."""

    def __init__(self, lines: list[bytes], sizes: list[int], width: int) -> None:
        self.lines, self.sizes, self.width = lines, sizes, width

    def is_full(self, index: int) -> bool:
        raise NotImplementedError

    def continues(self, index: int, line: str, following: str) -> bool:
        raise NotImplementedError

    def lost_a_space(self, index: int) -> bool:
        raise NotImplementedError

    def weigh(self) -> float:
        raise NotImplementedError

    @cached_property
    def evidence(self) -> float:
        """Zero unless the signs are plain; else more for more of them."""
        if not (weight := self.weigh()):
            return 0
        # A broken line ends in a shorter piece. Lines that are all about as long may just be alike.
        tails = sum(self.sizes[index + 1] < 0.75 * self.width for index in self.breaks)
        return min(weight, _SUSPICION) if len(self.breaks) > 3 and tails < 0.1 * len(self.breaks) else weight

    @cached_property
    def full(self) -> list[int]:
        return [index for index in range(len(self.lines) - 1) if self.is_full(index)]

    @cached_property
    def breaks(self) -> list[int]:
        """Those that wrapping made, without the ends of lines that only happen to reach the margin."""
        pairs = ((index, self.text(index), self.text(index + 1)) for index in self.full)
        return [pair[0] for pair in pairs if pair[1] and pair[2].strip() and self.continues(*pair)]

    @cached_property
    def _openings(self) -> set[str]:
        after_full = {index + 1 for index in self.full}
        return {
            _opening(decode(line[:40])) for index, line in enumerate(self.lines) if index not in after_full
        }

    def starts_as_others(self, text: str) -> bool:
        return _opening(text[:40]) in self._openings

    def text(self, index: int) -> str:
        return decode(self.lines[index])

    def kinds(self, breaks: list[int]) -> int:
        """How many of their lines differ. A table's rows are all as long as each other, and show nothing."""
        texts = (self.text(index) for index in breaks[:200])
        return len(
            {_DIGITS.sub("0", text) for text in texts if not _TABLE_ROW.search(text.lstrip("E#0123456789 "))}
        )

    def rows(self) -> Iterator[Row]:
        breaks, start = set(self.breaks), 1
        pieces: list[bytes] = []
        for index, line in enumerate(self.lines):
            pieces.append(line)
            if index not in breaks:
                yield Row(start, decode(b"".join(pieces)))
                pieces, start = [], index + 2
            elif not line.endswith(b" ") and self.lost_a_space(index):
                pieces.append(b" ")


class _WithinWords(_Wrapping):
    """As a terminal or `fold` does it. A copy from a terminal lacks a space that stood at the margin."""

    @cached_property
    def _is_trimmed(self) -> bool:
        return not any(line.endswith(b" ") for line in self.lines)

    def is_full(self, index: int) -> bool:
        return self.sizes[index] >= self.width - self._is_trimmed

    def continues(self, index: int, line: str, following: str) -> bool:
        if _fills_the_line(line):
            return following[0] == line[-1] and _is_rule(following) and len(following) < self.width
        if self.lost_a_space(index):
            return not (
                following[0] in " \t" or _FRESH_START.match(following) or self.starts_as_others(following)
            )
        if following.startswith("  ") and (line.endswith(" ") or not following.strip("^~ ")):
            return line.endswith(" ")
        signs = (
            _NATURAL_END.search(line[-30:]),
            _FRESH_START.match(following) or _CAPITAL_WORD.match(following),
            self.starts_as_others(following) and following[:1] != " " and len(following) > 8,
        )
        return sum(map(bool, signs)) < 2 and not (following[:8] == line[:8] and following[:8].strip())

    def lost_a_space(self, index: int) -> bool:
        return self.sizes[index] < self.width

    def weigh(self) -> float:
        at_margin = self.sizes.count(self.width)
        if at_margin < 0.7 * sum(self.width - 8 <= size < self.width - 1 for size in self.sizes):
            return 0
        cuts = [
            index
            for index in self.breaks
            if not self.lost_a_space(index)
            and not self.text(index + 1).startswith("  ")
            and not _is_rule(self.text(index + 1))
            and not self.starts_as_others(self.text(index + 1))
            and not _PROGRAM.match(self.text(index + 1))
        ]
        is_plain = any(
            _NO_START.match(self.text(index + 1)) or self.text(index).endswith(" ") for index in cuts
        )
        if self.width == 80:  # the commonest width by far, so one word that seems split is enough
            is_plain |= any(
                not self.text(index + 1)[0].isupper() and not _NATURAL_END.search(self.text(index))
                for index in cuts
            )
        kinds = self.kinds(cuts)
        if kinds and kinds + is_plain >= (2 if self.width in _USUAL_WIDTHS else 4):
            return len(self.breaks)
        return _SUSPICION if kinds else 0


class _BetweenWords(_Wrapping):
    """As a mail program or `fold -s` does it. The latter leaves the space at the end of the line."""

    @cached_property
    def _keeps_spaces(self) -> bool:
        lines = [line for index in self.full if b" " in (line := self.lines[index]).lstrip()]
        return 2 * sum(line.endswith(b" ") for line in lines) > len(lines)

    def is_full(self, index: int) -> bool:
        """Whether the next line's first word would not have fitted."""
        word = self.lines[index + 1].partition(b" ")[0]
        return self.sizes[index] + 1 + len(word) >= self.width + (not self.lines[index].endswith(b" "))

    def continues(self, index: int, line: str, following: str) -> bool:
        if self._keeps_spaces:
            return line.endswith(" ") or (self.sizes[index] == self.width and " " not in line)
        if following[0] in " \t" or _fills_the_line(line):
            return False
        if _OPEN_END.search(line[-10:]):
            return True
        if _FRESH_START.match(following) or self.starts_as_others(following):
            return False
        if _AFTER_A_PLACE.search(line[-30:]):
            return following[0] in "[(+"
        return not (_NATURAL_END.search(line[-30:]) and _CAPITAL_WORD.match(following))

    def lost_a_space(self, index: int) -> bool:
        """Not after a hyphen, nor within a word that is longer than a line."""
        line, word = self.lines[index], self.lines[index + 1].partition(b" ")[0]
        is_cut = self.sizes[index] == self.width and len(line.rpartition(b" ")[2] + word) > self.width
        return not (is_cut or (line.endswith(b"-") and line[-2:-1].isalpha()))

    def weigh(self) -> float:
        """Tools wrap their own prose too, so only a break among paths and names counts."""
        spaced = [index for index in self.breaks if b" " in self.lines[index].strip()]
        if self._keeps_spaces:
            return len(self.breaks) if self.kinds([i for i in spaced if self.lines[i][-2:] != b"  "]) else 0
        is_rare = len(self.breaks) < 0.2 * sum(size >= self.width - 20 for size in self.sizes)
        if is_rare or any(b"\x1b" in line for line in self.lines):  # colour codes do not survive a mail
            return _SUSPICION * bool(spaced)
        if self.width not in _USUAL_WIDTHS and self.sizes.count(self.width) == 1:
            spaced = [index for index in spaced if self.sizes[index] != self.width]  # full by definition
        kinds = self.kinds([index for index in spaced if self._is_within_a_record(index)])
        return 0.6 * len(self.breaks) if kinds >= max(2, min(len(spaced), 200) / 25) else _SUSPICION

    def _is_within_a_record(self, index: int) -> bool:
        line = self.text(index)
        is_record = _FRESH_START.match(line) or _SPEAKER.match(line)
        return not line.endswith((".", ":")) and bool(
            is_record or _NOT_PROSE.search(f"{line} {self.text(index + 1)}")
        )
