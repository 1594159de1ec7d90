"""Texts made from a regular expression to make it backtrack."""

import random
import re
import signal
from re import _constants as op
from re import _parser as parser

from firstfault import limits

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


def runs_away_on_long_lines(pattern):
    source = pattern.pattern.decode("latin-1") if isinstance(pattern.pattern, bytes) else pattern.pattern
    longest, long = (attacks(source, pattern.flags, length, 3) for length in (limits.LINE_BYTES, 4096))
    return runs_away(pattern, longest, "match") or runs_away(pattern, long)
