"""Gives each frame its role, from the tables in `data/`."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from firstfault import datafiles
from firstfault.frames.names import demangle, qualified_name
from firstfault.model import Frame, FrameRole, Stack


class FrameExample(Struct, forbid_unknown_fields=True):
    function: str | None = None
    file: str | None = None
    module: str | None = None


class RoleRule(Struct, forbid_unknown_fields=True, kw_only=True):
    """A frame has `role` if any of the patterns is found in its field. The first such rule wins.

    A function is matched as `qualified_name` gives it, and paths with forward slashes.
    """

    id: str
    role: FrameRole
    languages: list[str]
    functions: list[str] = []
    files: list[str] = []
    modules: list[str] = []
    example: FrameExample
    counterexample: FrameExample


class _RoleFile(Struct, forbid_unknown_fields=True):
    frame: list[RoleRule]


@cache
def role_rules() -> list[RoleRule]:
    paths = datafiles.packaged(__file__, "data")
    return [
        rule for path in paths for rule in datafiles.convert(datafiles.read_toml(path), _RoleFile, path).frame
    ]


@cache
def _matcher(language: str | None, field: str) -> tuple[Any, list[RoleRule]]:
    """All of one language's patterns for one field, as a single RE2 automaton."""
    import re2

    patterns, owners = re2.Set.SearchSet(), []
    for rule in role_rules():
        if language in rule.languages and (sources := getattr(rule, field)):
            patterns.Add("|".join(f"(?:{source})" for source in sources))
            owners.append(rule)
    patterns.Compile()
    return patterns, owners


@lru_cache(maxsize=16_384)
def rule_for(
    language: str | None, function: str | None, file: str | None, module: str | None
) -> RoleRule | None:
    found = []
    for field, text in (
        ("functions", function and qualified_name(function)),
        ("files", file and file.replace("\\", "/")),
        ("modules", module and module.replace("\\", "/")),
    ):
        if text:
            patterns, owners = _matcher(language, field)
            found += [owners[index] for index in (owners and patterns.Match(text)) or ()]
    return min(found, key=role_rules().index, default=None)


def role_of(frame: Frame) -> FrameRole:
    if rule := rule_for(frame.language, frame.function, frame.file, frame.module):
        return rule.role
    return "user" if frame.function or frame.file or frame.module else "unknown"


def assign_roles(stacks: Iterable[Stack]) -> None:
    """Demangle each frame's name, and give it a role unless its reader knew better."""
    for stack in stacks:
        for frame in stack.frames:
            if frame.function:
                frame.function = demangle(frame.function)
            frame.role = frame.role or role_of(frame)
