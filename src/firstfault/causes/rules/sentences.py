"""Fills a rule's sentences with the log's own facts.

`{name}` is a fact, `{?…}` is left out if a fact in it is unknown, and `{{` and `}}` are braces.
"""

from collections.abc import Mapping

from firstfault.patterns import Match, Pattern
from firstfault.redact import redact_text

ALWAYS_OFFERED = ("function", "place", "host", "clue_line")
_FACT_CHARACTERS = 160
_NAME = Pattern(r"\{(?P<name>[A-Za-z_]\w*)\}")
_PART = Pattern(r"\{\{|\}\}|\{(?P<name>[A-Za-z_]\w*)\}|\{\?(?P<optional>(?:[^{}]|\{\w+\})*)\}")


def names_in(template: str) -> set[str]:
    return {
        name
        for part in _PART.finditer(template)
        for name in (names_in(part["optional"]) if part["optional"] else [part["name"]])
        if name
    }


def fill(template: str, facts: Mapping[str, str]) -> str | None:
    """`None` if a fact outside the optional parts is unknown."""
    complete = True

    def replace(part: Match) -> str:
        nonlocal complete
        if part["optional"] is not None:
            return fill(part["optional"], facts) or ""
        if not part["name"]:
            return part[0][0]
        value = " ".join(facts.get(part["name"], "").split())
        complete = complete and bool(value)
        if len(value) <= _FACT_CHARACTERS:
            return value
        return redact_text(value)[:_FACT_CHARACTERS] + "…"  # once cut, a secret may not be recognised

    text = _PART.sub(replace, template)
    return text if complete else None


def fill_pattern(pattern: str, facts: Mapping[str, str]) -> str:
    """The pattern with each `{name}` as literal text. Other braces keep their meaning."""
    return _NAME.sub(
        lambda part: _literal(facts[part["name"]]) if part["name"] in facts else part[0], pattern
    )


def _literal(text: str) -> str:
    return "".join(c if c.isalnum() or not c.isascii() else f"\\x{ord(c):02x}" for c in text[:500])
