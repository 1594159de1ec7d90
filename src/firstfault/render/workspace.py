"""Finds a frame's file in the checkout, since annotations and alerts need a path from its root."""

import os
import posixpath

from firstfault.frames.folding import index_of
from firstfault.model import Failure, Frame
from firstfault.patterns import Pattern

# Where GitHub's runners put a checkout, for a log that is read in another job.
_RUNNER_CHECKOUT = Pattern(r"(?:/(?:home|Users)/runner/work|/__w|[A-Z]:/a)/[^/]+/[^/]+/|/github/workspace/")
_INSTALLED = Pattern(r"(?:^|/)(?:site-packages|dist-packages|node_modules)/")
_DEEPEST = 12
_FRAMES_TRIED = 20


class Workspace:
    """`$GITHUB_WORKSPACE`, or else the current folder. It asks whether files exist, and opens none."""

    def __init__(self) -> None:
        self._root = os.path.abspath(os.environ.get("GITHUB_WORKSPACE") or ".").replace("\\", "/")

    def relative(self, path: str, *, search: bool = False) -> str | None:
        """With `search`, a path from another machine counts if its last parts name a file here."""
        path = posixpath.normpath(path.replace("\\", "/").removeprefix("file://"))
        if self._root != "/" and path.startswith(self._root + "/"):
            return path[len(self._root) + 1 :]
        if checkout := _RUNNER_CHECKOUT.match(path):
            return path[checkout.end() :]
        parts = [part for part in path.split("/") if part not in ("", "..")][-_DEEPEST:]
        for start in range(len(parts) if search else 0):
            if os.path.isfile(os.path.join(self._root, *parts[start:])):
                return "/".join(parts[start:])
        outside = path.startswith(("/", "..", "<", "~", "@")) or ":" in path
        return None if outside else path

    def of_frame(self, frame: Frame) -> str | None:
        if not frame.file or frame.role not in ("user", None) or _INSTALLED.search(frame.file):
            return None
        return self.relative(frame.file, search=True)

    def locate(self, failure: Failure | None) -> tuple[str, int | None] | None:
        """The culprit's file and line, or else those of its nearest caller in the checkout."""
        if failure is None or failure.culprit is None:
            return None
        frames = failure.stacks[0].frames if failure.stacks else []
        callers = [f for f in frames[index_of(failure.culprit, frames) or 0 :] if f.role == "user" and f.line]
        for frame in (failure.culprit, *callers[:_FRAMES_TRIED]):
            if path := self.of_frame(frame):
                return path, frame.line
        return None
