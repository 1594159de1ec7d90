"""What compilers share: an error's chain of instantiations or includes is its stack."""

from typing import Any

from firstfault.model import Category, Frame, Stack
from firstfault.patterns import Pattern
from firstfault.readers.shared.categories import category_of
from firstfault.readers.shared.cursor import Cursor
from firstfault.readers.shared.finding import Finding, Standing
from firstfault.readers.shared.stacks import known, number

_STANDARD_HEADER = Pattern(
    r"(?i)/(?:include/c\+\+|c\+\+/(?:v1|[\d.]+)|lib(?:64)?/(?:gcc|clang)|include/(?:[\w-]+/)?(?:bits|sys)"
    r"|VC/(?:Tools|include)|Windows Kits)/|^/usr/include/\w+\.h$|\.sdk/"
)
_LIBRARY_HEADER = Pattern(
    r"(?i)^/(?:usr|opt|nix|cvmfs|apps?|sw)/(?:.*/)?(?:include|Headers)/"
    r"|(?:^|/)(?:(?:site|dist)-packages|third[-_]?party|3rdparty|externals?|extern|_deps|vendor|node_modules"
    r"|vcpkg\w*|\.conan2?|spack|\w*conda\d?|miniforge\d?|\w*mamba\w*|R/library|site-library|\.node-gyp)/"
)
_OWN_CHECKOUT = Pattern(r"^/(?:usr/src|opt/(?:build|src|work)\w*|app)/")
# The programs with which configure, CMake, Meson and setup scripts ask what a compiler can do.
_PROBE = Pattern(
    r"(?:^|/)(?:conftest|_configtest|flagcheck)\.\w+$|/(?:CMakeTmp|CMakeScratch|meson-private|CompilerId\w+)/"
)
_SCRATCH = Pattern(r"/tmp/tmp[\w-]+/[^/]+$")  # a probe, or code compiled just in time
_NOT_FOUND = Pattern(
    r"No such file or directory|file not found$|(?:[Cc]annot|could not|Can't) open (?:include|source"
    r"|module) file"
)
_BINDINGS = Pattern(r" \[with .*")


def chain_frame(function: str | None, file: str | None, line: str | None) -> Frame:
    """Only the path tells whose code this is: a user's `std::hash` is still the user's."""
    frame = Frame(known(function and _BINDINGS.sub("", function)), file, number(line), language="native")
    path = (file or "").replace("\\", "/")
    if _STANDARD_HEADER.search(path):
        frame.role = "stdlib"
    elif _LIBRARY_HEADER.search(_OWN_CHECKOUT.sub("/", path)):
        frame.role = "library"
    else:
        frame.role = "user" if file else "unknown"
    return frame


def add_request(chain: list[Frame], template: str | None, file: str | None, line: str | None) -> None:
    """Clang, nvcc and MSVC name a template on the line that gives its caller's place."""
    chain[-1].function = chain[-1].function or chain_frame(template, None, None).function
    chain.append(chain_frame(None, file, line))


def _standing(cursor: Cursor, message: str, chain: list[Frame], place: Frame) -> Standing:
    """One bad line gives an error in each template that it reaches, and only the first is the cause."""
    reported, memory = chain[0], cursor.log.memory
    if _PROBE.search((reported.file or "").replace("\\", "/")):
        return "handled"
    # A compiler leaves out a chain that is the same as the last one.
    if (
        len(chain) == 1
        and reported.role != "user"
        and reported.file
        and memory.get("template") == reported.file
    ):
        return "follow-on"
    memory["template"] = reported.file if len(chain) > 1 else None
    last = memory.get("compile-error")
    if place.line and last and last[:2] == (place.file, place.line) and last[2] != message:
        return "follow-on"
    memory["compile-error"] = (place.file, place.line, message)
    return "fault"


def compile_error(
    cursor: Cursor, type: str, message: str, chain: list[Frame], includes: list[Frame], **fields: Any
) -> Finding:
    """`chain` starts with the reported place. Both lists are innermost first."""
    stacks = [Stack(frames=chain + includes if len(chain) == 1 else chain)]
    if includes and len(chain) > 1:
        stacks.append(Stack("included from", includes))
    place = next((frame for frame in chain + includes if frame.role == "user"), chain[0])
    category: Category = "dependency" if _NOT_FOUND.search(message) else "compile"
    if type == "internal compiler error":
        category = "resource" if message.startswith("Killed") else "crash"
    elif "fatal" in type or "catastrophic" in type:
        category = category_of(message, category)
    standing = _standing(cursor, message, chain, place)
    fields["certain"] = not _SCRATCH.match(chain[0].file or "")
    return cursor.finding(
        type, message, category, stacks=stacks, place=place, blame="place", standing=standing, **fields
    )
