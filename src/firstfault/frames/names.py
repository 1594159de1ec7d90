"""Function names: demangled, and reduced to what identifies them."""

from functools import lru_cache

from firstfault.patterns import Pattern

_MANGLED_LIMIT = 2_000  # LLVM's demangler recurses, and a name's references can multiply its length
_RUST_HASH = Pattern(r"::h[0-9a-f]{16}$")
_FORTRAN = Pattern(r"__(?P<module>[a-z]\w*?)_MOD_(?P<procedure>[a-z_][\w.]*)")
_CLONE = Pattern(
    r"(?: ?\[clone [^\]]*\]| \(\.[\w.]+\)|\.(?:cold|isra|part|constprop|lto_priv|llvm)(?:\.\d+)*)+$"
)
_OPERATOR = Pattern(r"operator ?(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?)")
_BRACKETS = Pattern(r"[<>(){}\[\]]")
_QUALIFIERS = Pattern(r"(?: (?:const|volatile|noexcept|&&?))+$")


@lru_cache(maxsize=8192)
def demangle(name: str) -> str:
    """A C++, Rust or Fortran symbol as source code spells it. Any other name comes back unchanged."""
    if name.startswith(("_Z", "__Z", "_R", "?")) and len(name) < _MANGLED_LIMIT and name.isascii():
        import pycxxfilt

        try:
            name = pycxxfilt.demangle(name[1:] if name.startswith("__Z") else name) or name
        except ValueError:
            return name
    elif "_MOD_" in name and (parts := _FORTRAN.fullmatch(name)):
        return f"{parts['module']}::{parts['procedure']}"
    return _RUST_HASH.sub("", name) if "::h" in name else name


@lru_cache(maxsize=8192)
def qualified_name(function: str) -> str:
    """`void ns::Box<int>::get(int) const` gives `ns::Box::get`: no types, arguments or compiler suffixes."""
    if function.replace("_", "a").isalnum() or (function.startswith("<") and function.endswith(">")):
        return function
    name = _CLONE.sub("", function).replace("(anonymous namespace)::", "")
    operator = _OPERATOR.search(name)
    if operator:
        name = name.replace(operator[0], "operator\0", 1)
    kept, depth, position = [], 0, 0
    for bracket in _BRACKETS.finditer(name):
        if bracket[0] in "<({[":
            if depth == 0:
                kept.append(name[position : bracket.start()])
            depth += 1
        elif depth and name[bracket.start() - 1 : bracket.end()] != "->":
            depth -= 1
            position = bracket.end()
    if depth == 0:
        kept.append(name[position:])
    name = _QUALIFIERS.sub("", "".join(kept).strip()).replace(" const::", "::").replace("::::", "::")
    if ("(" in function or function.endswith(">")) and "operator " not in name:
        name = name.rpartition(" ")[2]  # the return type
    return (name.replace("operator\0", operator[0]) if operator else name).lstrip("*&:") or function


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
