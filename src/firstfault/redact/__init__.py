"""Masks tokens, keys and passwords.

Fingerprints are made from masked text, so a change here can change them. Masking twice changes
nothing, and masked text has as many lines as the original.
"""

from firstfault.patterns import Literals
from firstfault.redact import assignments, contexts, shapes, urls
from firstfault.redact.finder import VALUE_LIMIT, Span

MASK = "[redacted]"

_FINDERS = (*urls.FINDERS, *contexts.FINDERS, *shapes.FINDERS, *assignments.FINDERS)
_HINTS = Literals(dict.fromkeys(hint for finder in _FINDERS for hint in finder.hints))


def _has_hint(text: str) -> bool:
    return _HINTS.occur_in(text.lower())


def may_hold_secret(text: str) -> bool:
    """A quick test. If it is false, `redact_text` changes neither this text nor a string that it quotes."""
    return _has_hint(text) or any(shapes.unlisted_tokens(text))


def _secrets_in(text: str) -> list[Span]:
    spans = list(shapes.unlisted_tokens(text))
    if _has_hint(text):
        holds = text.lower().__contains__
        for finder in _FINDERS:
            if any(map(holds, finder.hints)):
                spans += finder.find(text)
    return sorted(spans)


def redact_text(text: str) -> str:
    pieces: list[str] = []
    done = -1
    for start, end in _secrets_in(text):
        if start > done:
            pieces += (text[max(done, 0) : start], MASK)
        done = max(done, end)
    return "".join(pieces) + text[done:] if pieces else text


def cut(text: str, length: int) -> str:
    """`text[:length]`, less any part of a secret that could not be recognised without the rest."""
    if len(text) <= length:
        return text
    head = text[:length]
    cut_off = [
        (start, min(end, length))
        for start, end in _secrets_in(text[: length + VALUE_LIMIT])
        if start < length
    ]
    still_found = _secrets_in(head) if cut_off else []
    for start, end in cut_off:
        if not any(first <= start and end <= last for first, last in still_found):
            return (head[:start] + MASK)[:length]
    return head
