"""Read the log of a failed run, and say what broke first, where, why, and which other logs are the same."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from firstfault.version import __version__

if TYPE_CHECKING:
    from firstfault.causes.analysis import analyze as analyze

# Names are imported on first use, so that a command loads only what it needs.
_EXPORTS = {
    "analyze": "causes.analysis",
}


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'firstfault' has no attribute {name!r}")
    return getattr(import_module(f"firstfault.{_EXPORTS[name]}"), name)
