"""Files whose lines are not a log's lines: JUnit XML, notebooks, a log in a JSON string, hard-wrapped text.

Each is read whole, and gives the log's own lines with the place of each in the file.
"""

import re

from firstfault import limits
from firstfault.logs.decode import text_of
from firstfault.logs.documents.document import Document, rows_of
from firstfault.logs.documents.wrapping import may_be_wrapped, rejoin
from firstfault.logs.pastes import has_lone_returns
from firstfault.logs.streams import ByteStream
from firstfault.precompiled import precompiled

_RETURNS_BYTES = 4 * limits.MIB  # a longer line is more likely a counter that redraws itself
_FENCE = r"\A\s*+(?:```\w*+\s++)?"
_JUNIT = precompiled(
    _FENCE + r"(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>\s*)*+(?=<testsuites?[\s>/])",
    re.DOTALL,
)
_PREAMBLE = (
    r"(?:(?:#|//|\$) .*\n){0,3}(?:HTTP/\d.*\n(?:[\w-]+:.*\n)*+\s*)*+"  # a comment, a prompt, `curl -i`
)
_JSON = precompiled(_FENCE + _PREAMBLE + r'(?=\{\s*"|\[\s*[{"]|")')
# How those start, also in UTF-16. Most logs are spared the patterns.
_MARKS = (b"<", b"{", b"[", b'"', b"`", b"# ", b"// ", b"$ ", b"HTTP/", b"\xff", b"\xfe", b"\0")


def open_document(stream: ByteStream) -> Document | None:
    """`None` for an ordinary log. Nothing is taken from the stream."""
    if document := _open(stream):
        data = stream.peek(limits.DOCUMENT_BYTES)
        document.size = data.count(b"\n") + (not data.rstrip(b"\0").endswith(b"\n"))
        document.warnings[:0] = stream.warnings
    return document


def _open(stream: ByteStream) -> Document | None:
    head = stream.peek(limits.HEAD_BYTES)
    if head[:4096].lstrip(b" \t\r\n\xef\xbb\xbf").startswith(_MARKS):
        text = text_of(head)
        if opening := _JUNIT.match(text):
            from firstfault.logs.documents.junit import read_junit

            whole = _whole(stream, "JUnit XML", limits.DOCUMENT_BYTES)
            return read_junit(text_of(whole), opening.end()) if whole else None
        if text.startswith("<?xml"):
            stream.warn("this XML is not a JUnit report, so it is read as plain text")
        elif opening := _JSON.match(text):
            from firstfault.logs.documents import json_strings

            if json_strings.may_be_one_value(text, opening.end()):
                whole = _whole(stream, "JSON", limits.DOCUMENT_BYTES)
                if whole and (document := json_strings.read_json(text_of(whole), opening.end(), stream.warn)):
                    return document
    if has_lone_returns(head) and b"\0" not in head:
        whole = stream.peek(_RETURNS_BYTES + 1).rstrip(b"\r\n")
        if len(whole) < _RETURNS_BYTES and b"\n" not in whole:  # the judge needs a number for each line
            return Document(format="returns", rows=rows_of(text_of(whole).replace("\r", "\n"), 1))
    if may_be_wrapped(head):
        whole = stream.peek(limits.WRAPPED_BYTES + 1)
        return rejoin(whole, stream.warn, is_whole=len(whole) <= limits.WRAPPED_BYTES)
    return None


def _whole(stream: ByteStream, kind: str, limit: int) -> bytes | None:
    if (stream.size or 0) > limit or len(data := stream.peek(limit + 1)) > limit:
        stream.warn(f"{kind} of more than {limit // limits.MIB} MiB is read as plain text")
        return None
    return data
