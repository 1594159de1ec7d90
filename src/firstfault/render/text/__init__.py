"""Text for a terminal or a CI log: the cause first, on one screen."""

from collections.abc import Sequence

from firstfault.render import Options, Result
from firstfault.render.safety import defuse_commands
from firstfault.render.text.page import Page


def write(result: Result, options: Options) -> str:
    page = Page(options)
    if isinstance(result, Sequence):
        from firstfault.render.text.reports import reports_text

        lines = reports_text(page, result)
    else:
        from firstfault.render.text.groups import groups_text

        lines = groups_text(page, result)
    return defuse_commands("\n".join(lines) + "\n")
