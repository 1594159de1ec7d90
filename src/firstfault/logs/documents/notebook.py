"""A Jupyter notebook: what each cell printed and raised. https://nbformat.readthedocs.io"""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from firstfault.logs.documents.document import Claim, Document, Part, PartStanding, Row, rows_of
from firstfault.logs.documents.json_strings import Text
from firstfault.patterns import Pattern

_QUIET_EXITS = ("0", "False", "None", "")
_UNDEFINED = Pattern(r"name '(?P<name>\w+)' is not defined")
_DEFINITION = Pattern(
    r"(?m)^(?:(?P<assigned>\w[\w, ]*)=[^=]|(?:def|class|(?:from \S+ )?import) (?P<named>\w[\w, ]*))"
)


def read_notebook(cells: list[Any]) -> Document:
    document = Document(format="notebook")
    waiting = ran = 0
    undefined: set[str] = set()  # the names that a failed cell was to define
    for position, cell in enumerate(cells, 1):
        if not isinstance(cell, dict) or cell.get("cell_type") != "code":
            continue
        count = cell.get("execution_count")
        ran += isinstance(count, int)
        source = "".join(_texts(cell.get("source")))
        waiting += count is None and bool(source.strip())
        tags = metadata.get("tags") if isinstance(metadata := cell.get("metadata"), dict) else None
        outputs = cell.get("outputs")
        is_expected, name = "raises-exception" in _texts(tags), f"cell {position}"
        for output in _joined(outputs if isinstance(outputs, list) else []):
            if isinstance(output, list):
                _add(document, _rows(output), None, name, "handled" if is_expected else "fault")
                continue
            rows, claim, is_quiet_exit = _error(output, len(document.rows))
            if is_expected or is_quiet_exit:
                _add(document, rows, claim, name, "handled")
                continue
            missing = _UNDEFINED.match(claim.message)
            _add(
                document,
                rows,
                claim,
                name,
                "follow-on" if missing and missing["name"] in undefined else "fault",
            )
            undefined.update(_defined_in(source))
    if ran and not waiting:
        document.passed = True
    elif not document.rows:
        document.notes.append("The notebook holds no outputs.")
    return document


def _defined_in(source: str) -> Iterator[str]:
    for found in _DEFINITION.finditer(source):
        yield from (found["assigned"] or found["named"]).replace(",", " ").split()


def _texts(value: object) -> list[Text]:
    """A text is saved as one string, or as a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Text)]


def _joined(outputs: list[Any]) -> Iterator[dict[str, Any] | list[Text]]:
    """Each error, and all the text between them. A stream comes in pieces that may end within a line."""
    streams: dict[str, list[Text]] = {}
    for output in (output for output in outputs if isinstance(output, dict)):
        if output.get("output_type") == "error":
            yield from streams.values()
            yield output
            streams = {}
        elif output.get("output_type") == "stream":
            streams.setdefault(str(output.get("name")), []).extend(_texts(output.get("text")))
        elif isinstance(data := output.get("data"), dict):
            streams[f"result {len(streams)}"] = _texts(data.get("text/plain"))
    yield from streams.values()


def _rows(pieces: list[Text]) -> list[Row]:
    rows: list[Row] = []
    line: list[str] = []
    number = 0
    for piece in pieces:
        *ended, rest = piece.split("\n")
        for text in ended:
            rows.append(Row(number if line else piece.number, "".join((*line, text))))
            line = []
        if rest:
            number = number if line else piece.number
            line.append(rest)
    return [*rows, Row(number, "".join(line))] if line else rows


def _error(output: dict[str, Any], rows_before: int) -> tuple[list[Row], Claim, bool]:
    """Its rows, what it says in the last of them, and whether it is only an exit with no error."""
    name, value = ("".join(_texts(output.get(key))) for key in ("ename", "evalue"))
    rows = [row for entry in _texts(output.get("traceback")) for row in rows_of(entry, entry.number)]
    if not rows:
        number = next((text.number for text in _texts(list(output.values()))), 1)
        rows = rows_of(f"{name}: {value}", number)
    if any(row.text.startswith("Stacktrace:") for row in rows):  # IJulia leaves out the REPL's first word
        rows[0] = replace(rows[0], text=f"ERROR: {rows[0].text}")
    claim = Claim(name or None, value or name or "the cell failed", rows_before + len(rows))
    return rows, claim, name == "SystemExit" and value in _QUIET_EXITS


def _add(document: Document, rows: list[Row], claim: Claim | None, cell: str, standing: PartStanding) -> None:
    if not rows:
        return
    first, until = len(document.rows) + 1, claim.row if claim else 0
    last = document.add([*rows, *[Row(rows[-1].number, "", is_ours=True)] * 2])
    document.parts.append(
        Part(first=first, last=last, failing_until=until, claim=claim, standing=standing, cell=cell)
    )
