"""What the finders of secrets share: where a value ends, and whether it looks like a secret."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec import Struct

from firstfault.patterns import Pattern

Span = tuple[int, int]

VALUE_LIMIT = 8_192
QUOTE = r"""\\?["']"""  # also inside a JSON string, or the repr of a repr
OPENING = rf"(?P<quote>b?{QUOTE})?"

_BARE_WORD_END = Pattern(r"""[\s"'`]|\\["']""")
_PLACEHOLDER = Pattern(r"(?i)(?:none|null|nil|nothing|true|false|yes|no|undefined|str|string|\*+|\.\.\.)$")
_TEMPLATE = Pattern(r"\$[{(A-Z_]|[{<\[](?:[\w .-]*$|.*[}>\]]|[{\[])|%[s(]|=|:")
_WORDS = Pattern(r"[A-Za-z_.:/-]*$")
_NUMBER = Pattern(r"[\d.,e+-]*[a-zA-Z]{0,2}$")
_SEPARATOR = Pattern(r"[/_.=-]|%2F")
_PLAIN_PART = Pattern(r"[A-Za-z][a-z]{0,19}\d{0,6}|[A-Z]{1,10}\d{0,6}|\d{1,14}[A-Za-z]?|")
_FILE = Pattern(r".*\.(?:[a-z]{2,4}|[a-z]{1,2}\d|parquet|jsonl|arrow|pickle|safetensors|tfrecords?)$")


class Finder(Struct, frozen=True):
    hints: tuple[str, ...]  # it runs only on text whose lower-case form holds one of these
    find: Callable[[str], Iterator[Span]]


def value_at(text: str, start: int, quote: str | None, bare_end: Pattern = _BARE_WORD_END) -> str:
    """Up to the closing quote, or else to `bare_end`. A value never leaves its line."""
    rest = text[start : start + VALUE_LIMIT].partition("\n")[0]
    if not quote:
        return rest[: end.start()] if (end := bare_end.search(rest)) else rest
    quote = quote.lstrip("b")
    length = (
        rest.replace("\\\\", "__").replace(f"\\{quote}", "__").find(quote)
        if len(quote) == 1
        else rest.find(quote)
    )
    return rest if length < 0 else rest[:length]


def is_stand_in(value: str) -> bool:
    """Nothing, a variable, a template's field, or what has been masked already."""
    return not value or bool(_PLACEHOLDER.match(value) or _TEMPLATE.match(value))


def is_words(value: str) -> bool:
    return _WORDS.match(value) is not None


def is_path(value: str) -> bool:
    """It names a file or an object. A slash alone proves nothing, since base64 has it too."""
    if value.startswith(("/", "./", "~/")) or (_FILE.match(value) and not is_scrambled(value)):
        return True
    return ("/" in value or "%2F" in value) and all(map(_PLAIN_PART.fullmatch, _SEPARATOR.split(value)))


def looks_random(value: str, length: int) -> bool:
    """A lenient test, for a value whose name already suggests a secret."""
    if len(value) < length or is_path(value):
        return False
    if value.isalpha():
        return len(value) >= 20 and 4 * sum(map(str.isupper, value)) > len(value)
    return not is_words(value) and not _NUMBER.match(value)


def is_scrambled(value: str) -> bool:
    """A strict test: capitals, small letters and digits alternate as in no name and no hex digest."""
    kinds = ["A" if c.isupper() else "a" if c.islower() else "0" for c in value[:200] if c.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    return min(kinds.count("A"), kinds.count("a")) > 0.18 * len(kinds) and changes > 0.42 * len(kinds)


def after(hints: str, lead: str, is_secret: Callable[[str], object] = bool) -> Finder:
    """Finds the value that follows `lead`, which may end in `OPENING`. `|` parts the hints."""
    pattern = Pattern(lead)

    def find(text: str) -> Iterator[Span]:
        done = 0
        for match in pattern.finditer(text):
            if (start := match.end()) >= done:
                value = value_at(text, start, match.groupdict().get("quote"))
                if not is_stand_in(value) and is_secret(value):
                    yield start, (done := start + len(value))

    return Finder(tuple(hints.split("|")), find)


def within(hints: str, source: str, is_secret: Callable[[str], object] = bool) -> Finder:
    """Finds the first group of `source`."""
    pattern = Pattern(source)

    def find(text: str) -> Iterator[Span]:
        return (match.span(1) for match in pattern.finditer(text) if is_secret(match[1]))

    return Finder(tuple(hints.split("|")), find)
