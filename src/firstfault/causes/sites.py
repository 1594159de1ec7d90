"""Names a frame in a way that survives a new build, another folder and another version of the compiler."""

from firstfault.frames.names import base_name, qualified_name
from firstfault.model import Frame
from firstfault.patterns import Pattern

_NAMELESS = Pattern(
    r"top-level scope|macro expansion|#+\d*(?:#+\d+)*|#s\d+#\d+"
    r"|(?:\w+\.)?<[\w -]+>|(?:.*::)?TestBody|operator\(\)"
)
# What compilers add to the name of a closure, or of the body of a function with keywords.
_GENERATED = Pattern(
    r"^#+(?:\d+#)?|#+\d+.*|^julia_|^lambda\$|\$\d+$|(?:\.func\d+|\.gowrap\d+)(?:\.\d+)*$|::\{\{?closure.*|::operator\(\)$"
    r"|::\$_\d+.*|::'lambda.*|\._omp_fn\.\d+$|^(?:async|new) | \[as \w+\]$"
)
_GO_DECORATION = Pattern(r"\[[^\]]*\]|[(*)]")
_INSTALLED = Pattern(
    r"/packages/(?P<julia>\w+)/\w{5}/(?:src|test|deps|ext|lib)/|/(?:site|dist)-packages/(?P<python>\w+)"
    r"|/node_modules/(?P<node>(?:@[\w.-]+/)?[\w.-]+)/|/registry/src/[^/]+/(?P<rust>[\w-]+?)-\d+\.\d"
)
_COUNTER = Pattern(r"\d{3,}|^tmp\w{6,8}|\[\d+\]")


def function_of(frame: Frame) -> str | None:
    """`None` for code at the top of a file, and for a closure that has no name."""
    if not frame.function or _NAMELESS.fullmatch(frame.function):
        return None
    if frame.language == "go":  # `example.com/pkg.(*Box).Get` gives `Box.Get`
        name = _GO_DECORATION.sub("", frame.function).rpartition("/")[2].split(".", 1)[-1]
        return _GENERATED.sub("", name)[:120] or None
    name = frame.function if frame.language in ("julia", "python") else qualified_name(frame.function)
    return None if _NAMELESS.fullmatch(name) else _GENERATED.sub("", name)[:120] or None


def file_of(frame: Frame) -> str | None:
    return _COUNTER.sub("N", base_name(frame.file))[:120] if frame.file else None


def package_of(frame: Frame) -> str | None:
    """The installed package that holds the frame's file."""
    found = frame.file and _INSTALLED.search(frame.file.replace("\\", "/"))
    return next(name for name in found.groups() if name) if found else None
