"""The dynamic loaders of glibc and macOS, when a program cannot start."""

from firstfault.readers.shared.tables import Message, table

READERS = table(
    "loader",
    "The dynamic loader: missing libraries, symbols and symbol versions",
    Message(
        "error while loading shared libraries",
        r"error while loading shared libraries: (?P<library>[^\s:]+): .*",
        "loader error",
        "dependency",
    ),
)
