"""A reader for Kiln, a made-up solver, as a package outside firstfault would write it."""

from firstfault import Frame, Pattern, Reader, Stack

CALLER = Pattern(r"\s*called from (?P<function>\w+) \((?P<file>[^:]+):(?P<line>\d+)\)")


def read(cursor):
    frames = []
    while found := cursor.take(CALLER):
        frames.append(Frame(function=found["function"], file=found["file"], line=int(found["line"])))
    yield cursor.finding("KilnHalt", cursor.match["message"], "exception", stacks=[Stack(frames=frames)])


READERS = [
    Reader(name="kiln", triggers=("KILN HALT",), start=Pattern(r"KILN HALT: (?P<message>.*)"), read=read),
]
