"""What scripts say of their own retries and exit status."""

from firstfault.readers.shared.tables import Marker, table

_STATUS = r"(?:[Ee]xit(?:ed with)?(?: exit)?|[Rr]eturn) ?(?:[Cc]ode|[Ss]tatus)(?: is| was)?[:=]? ?"
# Only a line that is about nothing else: other lines speak of one child or one test among many.
_SUBJECT = r"^\W{0,8}(?:(?:[Jj]ob|[Ss]cript|[Rr]un|[Pp]rogram|[Cc]ommand|[Pp]rocess|Finished|Done)\b[\w ,.:]{0,40}?)?"
_STATUS_WORDS = ("xit code", "xit status", "xit Code", "xited with code", "xited with status", "eturn code")

READERS = table(
    "script",
    "Scripts: retries, and the exit status that they print",
    Marker(
        ("etrying", "RETRYING", "will retry", "Will retry", "rying again"),
        r"(?i)(?:^|[^t] |[^\w ])retrying\b|\bwill retry\b|\btrying again\b",
        "retry",
    ),
    Marker(_STATUS_WORDS, rf"{_SUBJECT}{_STATUS}(?P<value>0)\W{{0,8}}$", "passed"),
    Marker(_STATUS_WORDS, rf"{_SUBJECT}{_STATUS}(?P<value>-?[1-9]\d{{0,2}})\W{{0,8}}$", "failed"),
    priority=90,
)
