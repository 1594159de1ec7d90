"""What a line of any tool says, by its words and its form. The traits stand in `data/traits.toml`."""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import compress, repeat
from operator import is_not

from msgspec import Struct

from firstfault.datafiles import convert, read_toml
from firstfault.patterns import SHORT_TEXT, Pattern
from firstfault.precompiled import precompiled

Traits = frozenset[str]

_TAGS = precompiled(r"(?:(?:(?:##)?\[[^\]]{1,40}\]:?|==\d{1,9}==|>>+|[#│┃|➤] |=> ) *){1,4}", re.ASCII)
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
_WORDS = precompiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LETTERS = precompiled("[A-Za-z]{3}|[А-я぀-힣]")
_INDENT = Pattern(r"\s*(?:\[\w{1,8}\]\s*|# +)?")


class Form(Struct, forbid_unknown_fields=True, kw_only=True):
    cues: str = ""
    start: str | None = None
    holds: str | None = None
    tagged: bool = False
    example: str


class Trait(Struct, forbid_unknown_fields=True):
    name: str
    about: str
    forms: list[Form]
    unless: list[str] = []


class _File(Struct, forbid_unknown_fields=True):
    parts: dict[str, str]
    trait: list[Trait]


class _Test(Struct):
    """A form, ready to be tried."""

    trait: str
    unless: Traits
    pattern: Pattern | None  # none if it is known to fit once it is called for
    at_start: bool
    tagged: bool


class _Openings(Struct):
    """The forms that have no cue to call for them. One match tries them all, and group N is form N."""

    pattern: re.Pattern[str]
    tests: list[int]

    def fitting(self, text: str) -> Iterable[int]:
        found = self.pattern.match(text)
        return (
            compress(self.tests, map(is_not, found.groups(), repeat(None)))
            if found and found.lastindex
            else ()
        )


@cache
def definitions() -> list[Trait]:
    """With their parts filled in."""
    path = os.path.join(os.path.dirname(__file__), "data", "traits.toml")
    file = convert(read_toml(path), _File, path)
    for form in (form for trait in file.trait for form in trait.forms):
        for name, part in file.parts.items():
            form.start = form.start and form.start.replace(f"{{{name}}}", part)
            form.holds = form.holds and form.holds.replace(f"{{{name}}}", part)
    return file.trait


@cache
def _index() -> tuple[list[_Test], dict[str, list[int]], _Openings, _Openings]:
    """Every form; for each cue, the forms that it calls for; the others, without and with tags."""
    tests: list[_Test] = []
    by_cue: dict[str, list[int]] = {}
    sources: dict[bool, dict[int, str]] = {False: {}, True: {}}
    for trait in definitions():
        for form in trait.forms:
            source = form.start or form.holds
            for cue in form.cues.split():
                by_cue.setdefault(cue, []).append(len(tests))
            if source and not form.cues:
                scoped = f"(?i:{source[4:]})" if source.startswith("(?i)") else f"(?:{source})"
                sources[form.tagged][len(tests)] = scoped if form.start else f".*?{scoped}"
            pattern = Pattern(source) if source and form.cues else None
            tests.append(_Test(trait.name, frozenset(trait.unless), pattern, bool(form.start), form.tagged))
    untagged, tagged = (
        _Openings(
            precompiled("".join(f"(?>(?={source})()|)" for source in each.values()), re.ASCII), list(each)
        )
        for each in sources.values()
    )
    return tests, by_cue, untagged, tagged


@lru_cache(maxsize=32_768)
def _called_for_by(letters: bytes) -> tuple[int, ...]:
    """The forms that have a cue among the words of a run of letters, such as `KeyError`."""
    by_cue = _index()[1]
    return tuple(form for word in _WORDS.findall(letters.decode()) for form in by_cue.get(word.lower(), ()))


@lru_cache(maxsize=32_768)  # the jobs of one project print much the same lines
def traits_of(text: str) -> Traits:
    """Besides those of the file, a line with no word in it is `wordless`."""
    line = text.strip()
    if len(line) > SHORT_TEXT:  # the kind of a line shows at its start, and a system's reason at its end
        line = f"{line[: SHORT_TEXT - 81]} {line[-80:]}"
    words = line[tags.end() :] if (tags := _TAGS.match(line)) else line
    tests, _, untagged, tagged = _index()
    called = {*untagged.fitting(words), *tagged.fitting(line)}
    called.update(*map(_called_for_by, line.encode(errors="replace").translate(_ONLY_LETTERS).split()))
    found: set[str] = set() if _LETTERS.search(words) else {"wordless"}
    for index in sorted(called):
        test = tests[index]
        if test.trait not in found and found.isdisjoint(test.unless):
            seen, pattern = line if test.tagged else words, test.pattern
            if not pattern or (pattern.match(seen) if test.at_start else pattern.search(seen)):
                found.add(test.trait)
    return frozenset(found)


def bare(text: str) -> str:
    """A line without its indentation, and without the mark that a CI system put on it."""
    text = text.strip()
    return text.partition("]")[2].lstrip() if text.startswith(("##[error]", "##[warning]")) else text


def depth(text: str) -> int:
    """The column where a line's own words start, after a tag such as `[info]`."""
    found = _INDENT.match(text[:SHORT_TEXT])
    return found.end() if found else 0
