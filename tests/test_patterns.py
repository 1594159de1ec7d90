"""No pattern of ours takes more than linear time on any line.

A `Pattern` gives long text to RE2, which is linear by construction, so each must compile there.
What is left for a backtracking engine, short text and a few plain `re` patterns, is attacked with
strings pumped from the pattern itself. A sound pattern needs microseconds, so the alarm is no
measure of speed: it only ends a match that has run away.
"""

import gc
import importlib
import pkgutil
import random
import re
import signal
from re import _constants as op
from re import _parser as parser

import pytest

import firstfault
from firstfault import limits
from firstfault.patterns import SHORT_TEXT, Pattern, compile_linear

MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(firstfault.__path__, "firstfault.")
    if not module.name.endswith("__main__")
]
SOURCES = sorted({item.source for item in gc.get_objects() if type(item) is Pattern and not item.untrusted})
PLAIN = {
    f"{module.__name__}.{name}": value
    for module in MODULES
    for name, value in vars(module).items()
    if isinstance(value, re.Pattern)
}
ALPHABET = "a0 :/.(_-A)[]<>,=\t'\"x1"
RUNAWAY_SECONDS = 0.5


def sample(nodes, rng):
    """Pieces of text that, joined, the parsed pattern is likely to match."""
    for kind, value in nodes:
        if kind is op.LITERAL:
            yield chr(value)
        elif kind in (op.IN, op.ANY, op.NOT_LITERAL):
            state = parser.State()
            single = re._compiler.compile(parser.SubPattern(state, [(kind, value)]))
            listed = [chr(item) for part, item in value if part is op.LITERAL] if kind is op.IN else []
            yield rng.choice([letter for letter in (*ALPHABET, *listed) if single.match(letter)] or ["b"])
        elif kind is op.BRANCH:
            yield from sample(rng.choice(value[1]), rng)
        elif kind is op.SUBPATTERN:
            yield from sample(value[3], rng)
        elif kind in (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT):
            low, high, body = value
            for _ in range(max(low, min(high, rng.choice((1, 1, 2, 0))))):
                yield from sample(body, rng)


def attacks(source, flags, length, count):
    rng, tree = random.Random(source), parser.parse(source, flags)
    for _ in range(count):
        text = "".join(sample(tree, rng)) or "a"
        for _ in range(8):
            start = rng.randrange(len(text))
            pump = rng.choice(
                (" ", text[start], text[start : start + rng.randint(2, 12)], text[start:-1] or "a")
            )
            yield (text[:start] + pump * (length // len(pump)))[: length - 1] + rng.choice("\x01\n")


def runs_away(pattern, texts, method="search"):
    def stop(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, stop)
    try:
        for text in texts:
            signal.setitimer(signal.ITIMER_VIRTUAL, RUNAWAY_SECONDS)
            try:
                getattr(pattern, method)(text.encode() if isinstance(pattern.pattern, bytes) else text)
            except TimeoutError:
                return text[:80]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    return None


def test_the_patterns_were_found():
    assert len(SOURCES) > 300 and PLAIN


@pytest.mark.parametrize("source", [r"(\w+ ?)+:$", r"(.*) (.*) (.*) (.*) (.*):$"])
def test_the_attack_catches_a_bad_pattern(source):
    assert runs_away(re.compile(source), attacks(source, 0, SHORT_TEXT, 6))


def test_every_pattern_compiles_on_re2():
    problems = {}
    for source in SOURCES:
        try:
            compile_linear(source)
        except ValueError as error:
            problems[source] = str(error)
    assert problems == {}


def test_no_pattern_runs_away_on_short_text():
    found = {s: runs_away(re.compile(s, re.ASCII), attacks(s, re.ASCII, SHORT_TEXT, 6)) for s in SOURCES}
    assert {source: text for source, text in found.items() if text} == {}


@pytest.mark.parametrize("name", PLAIN)
def test_no_plain_pattern_runs_away_on_the_longest_line(name):
    pattern = PLAIN[name]
    source = pattern.pattern.decode("latin-1") if isinstance(pattern.pattern, bytes) else pattern.pattern
    assert runs_away(pattern, attacks(source, pattern.flags, limits.LINE_BYTES, 2), "match") is None
    assert runs_away(pattern, attacks(source, pattern.flags, 4096, 4)) is None


@pytest.mark.parametrize("padding", [0, SHORT_TEXT], ids=["short", "long"])
def test_both_engines_answer_alike(padding):
    pattern, text = Pattern(r"(?P<word>é\w+)(?P<absent>!)? (\d+)"), "-" * padding + "éab 12"
    found = pattern.search(text)
    assert (found["word"], found[3], found.start(), found.end(1)) == ("éab", "12", padding, padding + 3)
    assert found.groupdict() == {"word": "éab", "absent": None}
    assert pattern.match(text, padding) and pattern.sub(r"\3", text) == "-" * padding + "12"
