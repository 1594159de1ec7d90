"""Undoes what browsers, issue trackers, terminals and loggers do to a log that passes through them.

Each repair looks at the head of a log, and gives a filter for its chunks if it is needed.
"""

import re
from collections.abc import Callable
from functools import partial

import stringzilla

from firstfault.precompiled import precompiled

Filter = Callable[[bytes], bytes]

# Starts a line that shares its number with the one before, because the file holds both in one.
CONTINUED = b"\x1f"
_BREAK = b"\n" + CONTINUED

# Colour codes after a pager, a browser, a logger or the clipboard has spelt out or dropped the escape.
_SPELT_ESCAPES = (b"^[", "␛".encode(), "\ufffd".encode(), b"#033", b"#x1B", b"ESC", b"?", b"")
_COLOUR = rb"\[(?:(?:\d{1,3};){0,8}\d{1,3}m|m\b|[02]?K\b)"
_ENTITIES = (
    (b"&lt;", b"<"),
    (b"&gt;", b">"),
    (b"&quot;", b'"'),
    (b"&#34;", b'"'),
    (b"&#39;", b"'"),
    (b"&#039;", b"'"),
    (b"&#x27;", b"'"),
    (b"&apos;", b"'"),
    (b"&nbsp;", b" "),
    (b"&amp;", b"&"),
)
_CURLY_QUOTES = tuple(
    (curly.encode(), plain) for curly, plain in zip("“”‘’", (b'"', b'"', b"'", b"'"), strict=True)
)
_TRACEBACK = b"Traceback (most recent call last):"
_OPENS_WITH_A_BACKTICK = precompiled(rb"\n`[^`'\n]{1,500}\n")
_UNCLOSED_PATH = precompiled(rb'File "[^"\r\n]{40,400}+\r?\n')
_MAY_BE_A_REFERENCE = precompiled(rb"/(?:issues/|pull/|[\w.-]{1,80}#)\d")
_SHORT_LOG_LINES = 3

_has = stringzilla.contains


def _replacing(*pairs: tuple[bytes, bytes]) -> Filter:
    def replace(chunk: bytes) -> bytes:
        for old, new in pairs:
            chunk = chunk.replace(old, new)
        return chunk

    return replace


def _rewriting(*rules: tuple[bytes, bytes]) -> Filter:
    def rewrite(chunk: bytes) -> bytes:
        for pattern, replacement in rules:
            chunk = re.sub(pattern, replacement, chunk, flags=re.MULTILINE)
        return chunk

    return rewrite


def has_lone_returns(sample: bytes) -> bool:
    """Carriage returns as line ends, rather than as the redrawing of a progress bar."""
    return sample.find(b"\n", 0, -1) < 0 and sample.count(b"\r") > 1 and b"%" not in sample[:400]


def _lone_returns(sample: bytes) -> Filter | None:
    return _replacing((b"\r\n", b"\n"), (b"\r", _BREAK)) if has_lone_returns(sample) else None


def _spelt_line_feeds(sample: bytes) -> Filter | None:
    """As syslog writes them, or a paste of one quoted string."""
    if _has(sample, b"#012  "):
        return _replacing((b"#012", _BREAK))
    if _has(sample, _TRACEBACK + rb"\n") and sample.count(b"\n") <= _SHORT_LOG_LINES:
        return _rewriting(
            (rb'(?:\\n)?["\'][)}\]]{0,3}\r?$', b""), (rb"\\n", _BREAK), (rb"\\([\"'\\])", rb"\1")
        )
    return None


def _lost_line_feeds(sample: bytes) -> Filter | None:
    """A comment box joins the lines of a traceback with spaces."""
    if not _has(sample, _TRACEBACK + b' File "'):
        return None
    frame = rb' (File "[^"\n]{1,500}", line \d{1,9}, in [^\s]{1,200}) '
    error = rb" ((?:\w{1,80}\.){0,8}[A-Z]\w{0,80}(?:Error|Exception|Interrupt): )"

    def split(line: bytes) -> bytes:
        if _TRACEBACK + b' File "' not in line:
            return line
        return re.sub(
            error, _BREAK + rb"\1", re.sub(frame, _BREAK + rb"  \1" + _BREAK + b"    ", line), count=1
        )

    return lambda chunk: b"\n".join(map(split, chunk.split(b"\n")))


def _spelt_escapes(sample: bytes) -> Filter | None:
    resets = [reset for reset in (b"[0m", b"[39m", b"[00m", b"[m") if _has(sample, reset)]
    for spelling in _SPELT_ESCAPES if resets else ():
        if any(spelling + reset in sample for reset in resets if spelling or reset != b"[m"):
            return partial(re.compile(re.escape(spelling) + _COLOUR).sub, b"")
    return None


def _line_break_tags(sample: bytes) -> Filter | None:
    if b"<" not in sample or sum(map(sample.count, (b"<br>\n", b"<br>\r", b"<br/>\n", b"<br />\n"))) < 2:
        return None
    return _rewriting((rb"<br ?/?>(?=\r?$)", b""))


def _entities(sample: bytes) -> Filter | None:
    """Text that was copied from HTML has entities, and lacks the characters they stand for."""
    if b"&" not in sample or not any(_has(sample, entity) for entity, _ in _ENTITIES):
        return None
    if b"<" in re.sub(rb"</?(?:pre|code|details|summary|br|p)\b[^<>\n]{0,80}>", b"", sample):
        return None
    return _replacing(*_ENTITIES)


def _markdown_escapes(sample: bytes) -> Filter | None:
    """Issue trackers put a backslash before whatever Markdown would read as markup."""
    if b"\\" not in sample or not (escapes := re.findall(rb"\\[#*`_]", sample)):
        return None
    others = len(re.findall(rb"\\[A-Za-z0-9]", sample))  # Windows paths and escaped strings
    return _rewriting((rb"\\([#*`_<>\[\]|~])", rb"\1")) if len(escapes) > others else None


def _bold(sample: bytes) -> Filter | None:
    """People stress the error, and Markdown takes the underscores of `__init__` for stress."""
    if not _has(sample, b"**"):
        return None
    rules = [(rb"(/|\\|in )\*\*([a-z_]{1,40})\*\*", rb"\1__\2__")]
    opening, closing = rb"^\*\*(?=\w)", rb"\*\*(?<=[^\s*]..)(?=\r?$)"
    if all(re.search(mark, sample, re.MULTILINE) for mark in (closing, opening)):
        return _rewriting(*rules, (opening, b""), (closing, b""))
    return _rewriting(*rules) if re.search(rules[0][0], sample) else None


def _one_backtick(sample: bytes) -> Filter | None:
    """Many lines inside the marks that are meant for a word."""
    if b"`" not in sample or not _OPENS_WITH_A_BACKTICK.search(b"\n" + sample):
        return None
    return _rewriting((rb"^`([^`\n]*+)$", rb"\1"), (rb"^([^`\n]*+)`(?=\r?$)", rb"\1"))


def _glued_fences(sample: bytes) -> Filter:
    """A Markdown fence that shares its line with the log's first or last words. The last may be far off."""
    opening = rb"^```(?=[^`]*?[^\w\s`+-])([^`]*+)$"
    closing = rb"^((?:[^`]++|`(?!``))++)``` *(\r?)$"
    if b"```" not in sample[:2048]:  # with no opening fence, one that stands apart may be a message's own
        closing = rb"^(?!.*\s``` *\r?$)" + closing
    unfence = _rewriting((opening, rb"\1"), (closing, rb"\1\2"))

    def repair(chunk: bytes) -> bytes:
        if b"`" not in chunk or not _has(chunk, b"```"):
            return chunk
        return b"\n".join([unfence(line) if b"```" in line else line for line in chunk.split(b"\n")])

    return repair


def _linked_frame_numbers(sample: bytes) -> Filter | None:
    """GitHub takes the `#1` of a frame for a reference to an issue."""
    if not _has(sample, b"#0 ") or not _MAY_BE_A_REFERENCE.search(sample):
        return None
    link = rb"https://\S{1,200}/(?:issues|pull)/(\d{1,4})"
    reference = rb"^( {0,8})(?:\[#\d{1,4}\]\(%s\)|%s|[\w.-]{1,80}/[\w.-]{1,80}#(\d{1,4}))(?= )" % (link, link)
    return _rewriting((reference, rb"\1#\2\3\4")) if re.search(reference, sample, re.MULTILINE) else None


def _curly_quotes(sample: bytes) -> Filter | None:
    return _replacing(*_CURLY_QUOTES) if _has(sample, "File “".encode()) else None


def _folded_frames(sample: bytes) -> Filter | None:
    """A terminal folds a long path at its edge. The second line is left empty, to keep the numbers."""
    if not _UNCLOSED_PATH.search(sample):
        return None
    folded = rb'^( {0,8}File "[^"\r\n]{40,400}+)\r?\n([^"\r\n]{0,400}+", line \d{1,9}, in \S{1,200})\r?$'
    return _rewriting((folded, rb"\1\2\n")) if re.search(folded, sample, re.MULTILINE) else None


def _no_break_spaces(sample: bytes) -> Filter | None:
    """Browsers and chat programs turn indentation into these."""
    space = "\N{NO-BREAK SPACE}".encode()
    return _replacing((space, b" ")) if _has(sample, space) else None


SPLITTING = (_lone_returns, _spelt_line_feeds, _lost_line_feeds)  # these make `CONTINUED` lines
REPAIRS = (
    _spelt_escapes,
    _line_break_tags,
    _entities,
    _no_break_spaces,
    _curly_quotes,
    *SPLITTING,
    _markdown_escapes,
    _bold,
    _glued_fences,
    _one_backtick,
    _linked_frame_numbers,
    _folded_frames,
)
