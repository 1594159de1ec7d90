"""Reads the reports that `--format json` wrote, so that the logs themselves need not be kept."""

from collections.abc import Iterable, Iterator

import msgspec

from firstfault import limits
from firstfault.causes.actions import as_of_today
from firstfault.causes.rules.schema import RuleFile
from firstfault.dumps import holds_ranks
from firstfault.errors import InputError
from firstfault.logs.sources import Source
from firstfault.model import SCHEMA, Report
from firstfault.patterns import Pattern

_BOM = b"\xef\xbb\xbf"
# Our own order of keys, or theirs after `jq --sort-keys`. A log of JSON lines has neither.
_OPENING = r"\s*(?:\[\s*)?\{\s*"
_OURS = Pattern(_OPENING + r'"schema"\s*:\s*\d+\s*(?:$|\}|,\s*(?:$|"(?:log|outcome|groups|jobs|job|runs)"))')
_SORTED = Pattern(
    _OPENING + r'(?s:"(?:action|alternatives)".*?)?"causes"\s*:\s*\[[\d\s,]*\]\s*,\s*"(?:exclude|failed)"'
)
_REPORT_KEYS = ('"schema"', '"outcome"', '"causes"', '"failures"')


class _Header(msgspec.Struct):
    schema: int
    log: str | None = None


class NotReportsError(InputError):
    """Other JSON of ours, such as a sweep's results. Inside a folder it is passed over."""


def is_saved(source: Source) -> bool:
    data = source.stream.peek(limits.HEAD_BYTES).removeprefix(_BOM)
    if not data[:300].lstrip().removeprefix(b"[").lstrip().startswith(b"{"):
        return False
    head = data.decode(errors="replace")
    first = head.partition("\n")[0]
    return bool(_OURS.match(head[:300]) or _SORTED.match(head[:8000])) or (
        first.startswith("{") and all(key in first for key in _REPORT_KEYS)
    )


def without_saved(
    sources: Iterable[Source | InputError], rules: RuleFile, saved: list[Report | InputError]
) -> Iterator[Source | InputError]:
    """The logs among the sources. The saved reports among them are added to `saved`."""
    for source in sources:
        if isinstance(source, Source) and is_saved(source) and not holds_ranks(source):
            answers = (
                a for a in read_saved(source) if not (source.inside and isinstance(a, NotReportsError))
            )
            saved += (as_of_today(a, rules) if isinstance(a, Report) else a for a in answers)
        else:
            yield source


def read_saved(source: Source) -> Iterator[Report | InputError]:
    """One report a line, or one JSON value in any layout. Keys that a later version added are ignored."""
    data = b"".join(iter(lambda: source.stream.read(limits.MIB), b"")).removeprefix(_BOM).strip()
    for warning in source.stream.warnings:
        yield InputError(source.name, warning)
    try:
        if data.startswith(b"["):
            documents = [bytes(raw) for raw in msgspec.json.decode(data, type=list[msgspec.Raw])]
        else:
            documents = data.split(b"\n") if data.startswith(b'{"') else _indented_objects(data)
    except (msgspec.DecodeError, RecursionError) as error:
        yield InputError(source.name, f"these saved reports are broken: {error}")
        return
    for number, document in enumerate(documents, 1):
        if document.strip():
            answer = _decode(document, source.name, number)
            yield answer
            if isinstance(answer, InputError):
                return


def _indented_objects(data: bytes) -> list[bytes]:
    """As `jq` prints them: only a whole object starts at the margin."""
    first, *rest = data.split(b"\n{")
    return [first, *(b"{" + document for document in rest)]


def _decode(document: bytes, name: str, number: int) -> Report | InputError:
    try:
        header = msgspec.json.decode(document, type=_Header)
        if header.schema > SCHEMA:
            reason = f"it was saved with schema {header.schema}, and this firstfault reads up to {SCHEMA}"
            return InputError(name, f"{reason}; upgrade firstfault")
        if header.log is None:
            return NotReportsError(name, "this JSON holds no reports; save them with `show --format json`")
        report = msgspec.json.decode(document, type=Report)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return InputError(name, f"saved report {number} is broken: {error}")
    if not {failure.id for failure in report.failures}.issuperset(report.causes):
        return InputError(name, f"saved report {number} is broken: one of its `causes` is not in `failures`")
    return report
