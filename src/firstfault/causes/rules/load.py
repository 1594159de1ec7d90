"""Loads our rules and the user's into one set."""

from functools import cache

from firstfault import datafiles
from firstfault.causes.rules.schema import RuleFile


@cache
def load_rules(paths: tuple[str, ...] = ()) -> RuleFile:
    """The user's rules come first, so they win."""
    rules = RuleFile()
    for path in (*paths, *datafiles.packaged(__file__, "data")):
        file = datafiles.convert(datafiles.read_toml(path), RuleFile, path)
        for kind in RuleFile.__struct_fields__:
            getattr(rules, kind).extend(getattr(file, kind))
    return rules
