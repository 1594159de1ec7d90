"""Takes out of a message whatever differs between two runs of one bug, and keeps the names."""

from collections.abc import Callable
from functools import lru_cache

from firstfault.patterns import Match, Pattern
from firstfault.redact import redact_text

_READ_CHARACTERS = 1_000
_KEPT_CHARACTERS = 200
_TELLING_CHARACTERS = 60
_DIGIT, _SLASH, _ANY = "0123456789", "/\\", ""

_TEMPORARY = Pattern(
    r"(?:\.?tmp|temp|jl_|cc|pymp-|rustc|Rtmp)[._-]?(?P<random>[A-Za-z0-9_]{6,10})(?P<end>\.\w+)?$"
)
_EXTENSION = Pattern(r"\.[A-Za-z]\w{0,7}(?:\.\d+)*$")
_ROOTED = Pattern(r"[/\\]|~|\.\.?[/\\]|[A-Za-z]:")
_MEANINGFUL = Pattern(
    r"(?i)(?:errno|winerror|os error|http(?:/[\d.]+| error)?|status(?: code)?|signal)[ :=]{1,2}$"
)
# A code that no words explain is all that tells one failure from another.
_CODE = Pattern(
    r"(?i)(?P<name>\b(?:(?:exit|return(?:ed)?|err(?:or)?|response|result)[ _]?code|exit(?:ed with)?(?: code)?"
    r"|with code|returned error|cuda error|xid|ierr|ProcessSignaled)(?: is| was)?[ :=(]{1,3})"
    r"(?P<code>0x[0-9a-f]{1,8}|-?\d{1,10})\b(?P<after>\.\d|[:,]? \(?[a-z]|)"
)
# Digits pass the masks as private characters.
_HIDDEN = str.maketrans(_DIGIT, "".join(map(chr, range(0xE000, 0xE00A))))
_SHOWN = {hidden: digit for digit, hidden in _HIDDEN.items()}
_NOT_THERE = Pattern(r"(?i)404 Client Error|repository '?\S+ not found|failed to clone from .*credential")
_ANNOUNCEMENT = Pattern(r":$|^\d+ validation errors? for \S+$|^Exception encountered when calling ")
_NCCL_REASON = Pattern(
    r"\bnccl(?:Invalid|System|Internal|Unhandled)\w+: .*\n\s*Last error:\n\s*(?P<reason>\S.*)"
)
_PEER = Pattern(r"[\w.:%-]+<\d+>")


def _keep_code(found: Match) -> str:
    """Status 1 says no more than that something failed."""
    if found["code"] == "1" or found["after"]:
        return found[0]
    return found["name"] + found["code"].translate(_HIDDEN)


def _url(found: Match) -> str:
    """An outage takes a whole host, but what is not found there has a name."""
    name = found["path"].partition("?")[0].rstrip("/,.").rpartition("/")[2]
    if name and "/" in found["path"] and _NOT_THERE.search(found.string):
        return f"{found['host']} {name}"
    return found["host"]


def _file_name(found: Match) -> str:
    """A path is reduced to its last name. `and/or` and `@scope/package` are no paths."""
    path = found[0].rstrip(".")
    name = path.replace("\\", "/").rstrip("/").rpartition("/")[2]
    if not _ROOTED.match(path) and not _EXTENSION.search(name):
        return found[0]
    if temporary := _TEMPORARY.match(name):
        if name.startswith("tmp") or not (temporary["random"].islower() and temporary["random"].isalpha()):
            name = "<tmp>" + (temporary["end"] or "")
    return name + found[0][len(path) :]


def _hash(found: Match) -> str:
    digits = sum(map(str.isdigit, found[0]))
    return "<id>" if 0 < digits < len(found[0]) else found[0]


def _number(found: Match) -> str:
    """An error's own number says what happened. Any other is a count, a size, a position or an id."""
    before = found.string[max(0, found.start() - 20) : found.start()]
    return found[0] if len(found[0]) <= 3 and found[0].isdigit() and _MEANINGFUL.search(before) else "N"


def _counter(found: Match) -> str:
    """Not an architecture, and not the length of a name inside a mangled one."""
    return "_N" if found[0][1:].isdigit() else found[0]


def _after_prefix(found: Match) -> str:
    return found["prefix"] + "N"


# Each is tried only on a message that has one of the characters that stand before it.
_MASKS: tuple[tuple[str, Pattern, str | Callable[[Match], str]], ...] = (
    (
        _SLASH,
        Pattern(r"\b[a-z][a-z0-9+]{1,12}://(?:[^\s/@'\"]*@)?(?P<host>[\w.-]*)(?P<path>[^\s'\"`>)]*)"),
        _url,
    ),
    (
        _DIGIT,
        Pattern(r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"),
        "<time>",
    ),
    (_DIGIT, Pattern(r"\b\d\d?:\d\d:\d\d(?:[.,]\d+)?\b"), "<time>"),
    (_SLASH, Pattern(r"(?:\b[A-Za-z]:)?[\w.~@+-]*(?:[/\\]+[\w.@+=-]+)+[/\\]?"), _file_name),
    (_DIGIT, Pattern(r"(?P<name>\.[A-Za-z]\w{0,7})(?::\d+){1,2}(?:-\d+)?\b"), lambda place: place["name"]),
    ("-", Pattern(r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), "<id>"),
    (_ANY, Pattern(r"\b0[xX][0-9a-fA-F]+\b|\(nil\)"), "N"),
    (_DIGIT, Pattern(r"\b\d+\.\d+[eEf][+-]?\d+"), "N"),
    (_DIGIT, Pattern(r"\b[0-9a-f]{7,}\b"), _hash),
    (_DIGIT, Pattern(r"\b\d+(?:\.\d+)? ?(?:[KMGTk]i?B|[Bb]ytes?)\b"), "<size>"),
    (
        _DIGIT,
        Pattern(r"\b\d+(?:\.\d+)? ?(?:[mnu]?s|secs?|(?:milli)?seconds?|min(?:ute)?s?|hours?)\b"),
        "<time>",
    ),
    (
        _DIGIT,
        Pattern(r"(?i)\b(?P<prefix>(?:rank|node|host|worker|thread|process|pid|gpu|task|job|gw)_?)\d+"),
        _after_prefix,
    ),
    (_DIGIT, Pattern(r"\b\d+(?:x\d+)+\b"), "N"),
    (_DIGIT, Pattern(r"\bv?\d+(?:\.\d+)*(?:[eEf][+-]?\d+)?(?:[uUlLfF]{1,3}\b)?"), _number),
    # `float64` and `E0425` are names, but `part0003`, `shard_12` and `run48213` count something.
    (_DIGIT, Pattern(r"(?P<prefix>[a-z])(?:0\d+|\d{5,})"), _after_prefix),
    (_DIGIT, Pattern(r"_\d(?P<extension>\.[a-z])"), lambda file: "_N" + file["extension"]),
    (_DIGIT, Pattern(r"x86_64|_\d{2,}[A-Za-z]?"), _counter),
    ("-+", Pattern(r"(?P<prefix>^|[\s(\[{=,:])[-+]N\b"), _after_prefix),
    (_ANY, Pattern(r"\bN(?:(?:, ?| |×|:)N\b)+"), "N"),
    (_ANY, Pattern(r"(?i)[.;,]? \(?did you (?:mean|forget).*"), ""),
    ("‘’“”", Pattern(r"[‘’“”]"), "'"),  # compilers choose their quotation marks by the locale
    (_ANY, Pattern(r"\s+"), " "),
)
# Python has reworded these between versions.
_REWORDED = (
    (
        Pattern(r"^(?:(?:float|integer|complex) )?(?:floor )?(?:division(?: or modulo)?|modulo) by zero$"),
        "division by zero",
    ),
    (
        Pattern(
            r"^expected a (?:nonnegative|positive|finite) input.*|^expected a number (?:in range|between) .*"
        ),
        "math domain error",
    ),
    (Pattern(r"\(\) iterable argument is empty$"), "() arg is an empty sequence"),
    (Pattern(r"^list\.index\(x\): x not in list$|^\S+ is not in list$"), "x is not in list"),
)


@lru_cache(maxsize=64)  # a title, a fingerprint and its kind each ask
def opening(message: str) -> str:
    """The first line that says something, and the next one too if the first only announces it."""
    if "Last error:" in message and (nccl := _NCCL_REASON.search(message[: 4 * _READ_CHARACTERS])):
        return "NCCL error: " + _PEER.sub("a peer", nccl["reason"])
    lines = [text for line in message[: 4 * _READ_CHARACTERS].split("\n", 8)[:8] if (text := line.strip())]
    return " ".join(lines[:2] if lines and _ANNOUNCEMENT.search(lines[0][-200:]) else lines[:1])


@lru_cache(maxsize=4096)
def mask(text: str, *, keep_codes: bool = True) -> str:
    """One line without secrets, addresses, folders, line numbers, times, sizes, ranks and ids."""
    text = redact_text(text)[:_READ_CHARACTERS]
    text = _CODE.sub(_keep_code, text) if keep_codes else text
    characters = set(text)
    for needed, pattern, replacement in _MASKS:
        if not needed or not characters.isdisjoint(needed):
            text = pattern.sub(replacement, text)
    for pattern, replacement in _REWORDED:
        text = pattern.sub(replacement, text)
    if not (text.isascii() and text.isprintable()):
        text = "".join(filter(str.isprintable, text.translate(_SHOWN)))
    text = text.strip().rstrip(".")
    if (end := text.find(". ", _TELLING_CHARACTERS)) > 0:
        text = text[:end]  # the later sentences give advice, which changes from version to version
    if len(text) > _KEPT_CHARACTERS:
        text = (text[:_KEPT_CHARACTERS].rpartition(" ")[0] or text[:_KEPT_CHARACTERS]) + "…"
    return text
