"""Whether a printed traceback ended its program, or was caught and logged."""

from itertools import islice
from typing import Any

from firstfault.patterns import Pattern
from firstfault.readers.python.kinds import SYNTAX_ERRORS
from firstfault.readers.python.message import lines_after_message
from firstfault.readers.python.pytest_state import is_in_harmless_section
from firstfault.readers.python.raised import Raised
from firstfault.readers.shared.cursor import Cursor

HEAD_LINES = 5  # a report that starts so early may have lost its own start

# The outermost frame of a traceback that nothing caught: a script, `-m`, or a child process.
_ENTRY_POINTS = frozenset(("<module>", "_run_module_as_main", "_bootstrap", "?"))
_THREAD_ENTRY_POINTS = frozenset(("_bootstrap_inner", "__bootstrap_inner"))
_IGNORED = Pattern(
    r"Exception ignored (?:in|on|while|when|from)\b|--- Logging error ---|Error in atexit\._run_exitfuncs"
    r"|Error in sys\.(?:exitfunc|excepthook)|Error processing line \d+ of \S+\.pth|:\d+: \w*Warning: "
)
# These catch an error only to print it and exit.
_LAST_RESORT = Pattern(
    r"Error executing job with overrides|Original exception was:|^(?:ERROR: )?Exception:$|INTERNALERROR>"
)
LOGGER = Pattern(r"\b(?:ERROR|CRITICAL|EXCEPTION)\b")
_CARRIES_ON = Pattern(
    r"(?i)\b(?:retrying|will retry|trying (?:again|an?|with)|falling back|continuing|skipping|ignoring)\b"
)


def judge_escape(cursor: Cursor, raised: Raised, *, has_header: bool) -> dict[str, Any]:
    """The arguments of `findings_of` for a chain that was just taken, and whose last link is `raised`."""
    above = [line.text for line in islice(cursor.behind(), 2)]
    nearest = next((text for text in above if text), "")
    introduction = f"{above[0] if above else ''}\n{cursor.lead}"[-600:]
    if _is_ignored(introduction, nearest) or is_in_harmless_section(cursor):
        return {"handled": True, "certain": False, "facts": {"caught": "yes"}}
    if _LAST_RESORT.search(nearest[:400]) or _LAST_RESORT.search(cursor.lead[-400:]):
        return {}
    entries = {link.frames[0].function for link in (raised, *raised.inside[:1]) if link.frames}
    if entries & _THREAD_ENTRY_POINTS:
        return {"certain": False}
    if entries & _ENTRY_POINTS or (raised.name in SYNTAX_ERRORS and not has_header):
        if _CARRIES_ON.search("\n".join(lines_after_message(cursor, 1))[:400]):
            return {"certain": False, "facts": {"caught": "yes"}}
        # `logging.exception` at the top of a script prints the same frames as an uncaught error.
        return {"certain": not LOGGER.search(introduction)}
    if not has_header:
        return {"certain": cursor.line.number <= HEAD_LINES}
    return {"certain": False, "facts": {"caught": "yes"}} if raised.frames else {}


def _is_ignored(introduction: str, nearest: str) -> bool:
    if not (
        found := _IGNORED.search(introduction) or ("processing line" in nearest and _IGNORED.search(nearest))
    ):
        return False
    # A warning holds the traceback only if it leads up to it. Otherwise it just came first.
    return "Warning" not in found[0] or not introduction.endswith("\n") or introduction.endswith(":\n")
