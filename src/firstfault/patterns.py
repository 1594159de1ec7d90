"""Regular expressions that compile on first use and take linear time on any text."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, cast

from firstfault.precompiled import precompiled

# Python's engine is the quicker one per call, but it backtracks. Up to this length that has a
# fixed worst case; longer text goes to RE2, which never backtracks.
SHORT_TEXT = 256
_CALLS_BEFORE_COMPILING = 100

Match = re.Match[str]


def compile_linear(source: str) -> re.Pattern[str]:
    """Compile with RE2, whose patterns have the methods of `re`. Raises `ValueError` on bad syntax."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return cast("re.Pattern[str]", re2.compile(source, options))
    except re2.error as error:
        reason: Any = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None


class Pattern:
    r"""A regular expression in the syntax that Python and RE2 share.

    So there is no look-around and no back-reference, and `\w`, `\d`, `\s` and `\b` know only ASCII.
    Flags go inline, as in `(?i)`. A match's `start`, `end` and `span` take group numbers, not names.
    """

    __slots__ = ("_long", "_short", "source", "untrusted")

    def __init__(self, source: str, *, untrusted: bool = False) -> None:
        """An `untrusted` pattern, such as one from a user's rule file, always runs on RE2."""
        self.source = source
        self.untrusted = untrusted
        self._short: re.Pattern[str] | None = None
        self._long: re.Pattern[str] | None = None

    def __repr__(self) -> str:
        return f"Pattern({self.source!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.source, self.untrusted)

    def _engine(self, text: str) -> re.Pattern[str]:
        if len(text) <= SHORT_TEXT and not self.untrusted:
            if self._short is None:
                self._short = precompiled(self.source, re.ASCII)
            return self._short
        if self._long is None:
            self._long = compile_linear(self.source)
        return self._long

    def match(self, text: str, start: int = 0) -> Match | None:
        if self._short is not None and len(text) <= SHORT_TEXT:
            return self._short.match(text, start)
        return self._engine(text).match(text, start)

    def search(self, text: str) -> Match | None:
        if self._short is not None and len(text) <= SHORT_TEXT:
            return self._short.search(text)
        return self._engine(text).search(text)

    def fullmatch(self, text: str) -> Match | None:
        return self._engine(text).fullmatch(text)

    def finditer(self, text: str) -> Iterator[Match]:
        return self._engine(text).finditer(text)

    def split(self, text: str, maxsplit: int = 0) -> list[str]:
        return self._engine(text).split(text, maxsplit)

    def sub(self, replacement: str | Callable[[Match], str], text: str, count: int = 0) -> str:
        if self._short is not None and len(text) <= SHORT_TEXT:
            return self._short.sub(replacement, text, count)
        return self._engine(text).sub(replacement, text, count)


class Literals:
    """Says whether a text holds any of many literals, in one pass."""

    def __init__(self, literals: Iterable[str]) -> None:
        self._literals = list(literals)
        self._calls = 0

    @cached_property
    def _automaton(self) -> Any:
        import re2

        automaton = re2.Set.SearchSet()
        automaton.Add("|".join(map(re2.escape, self._literals)))
        automaton.Compile()
        return automaton

    def occur_in(self, text: str) -> bool:
        self._calls += 1 + len(text) // SHORT_TEXT
        if self._calls < _CALLS_BEFORE_COMPILING or not self._literals:
            return any(map(text.__contains__, self._literals))
        return bool(self._automaton.Match(text.encode(errors="replace")))


def _restore(source: str, untrusted: bool) -> Pattern:
    return Pattern(source, untrusted=untrusted)
