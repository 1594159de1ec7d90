"""The bubblewrap command that a job's supervisor runs under.

The supervisor is inside, so it sees the same process ids and files as the job.
"""

import os
import shutil
import sys
from pathlib import Path

import firstfault
from firstfault.capture.sweep.job import Job, Sandbox
from firstfault.errors import FirstfaultError


def _private_folders() -> list[str]:
    folders = (os.path.realpath(path) for path in ("/tmp", "/var/tmp", os.path.expanduser("~")))
    return [folder for folder in dict.fromkeys(folders) if folder != "/" and os.path.isdir(folder)]


def _contains(outer: str, inner: str) -> bool:
    return os.path.commonpath([outer, inner]) == outer


def hidden_by(path: str) -> str | None:
    """A private folder that would show again if `path` were bound into the sandbox."""
    return next((folder for folder in _private_folders() if _contains(os.path.realpath(path), folder)), None)


def bubblewrap(job: Job, sandbox: Sandbox, out: str) -> list[str]:
    if not (program := shutil.which("bwrap")):
        raise FirstfaultError("the sandbox cannot start: bwrap is not on PATH; install bubblewrap")
    private = _private_folders()
    if not sandbox.network and os.path.isdir("/run"):
        private.append("/run")  # the sockets of resolvers and container engines lead out too
    python = [sys.prefix, sys.base_prefix, *sys.path[1:], os.path.dirname(firstfault.__path__[0])]
    python.append(os.path.dirname(sys.executable))
    needed = [path for path in (*python, job.base) if os.path.isabs(path) and os.path.exists(path)]
    mounts = [("--tmpfs", folder) for folder in private]
    mounts += (("--ro-bind", path) for path in (*filter(_shows_little, needed), *sandbox.read))
    mounts += (("--dev-bind" if path.startswith("/dev/") else "--bind", path) for path in sandbox.write)
    mounts.append(("--bind", job.folder))
    if _contains(os.path.realpath(job.folder), os.path.realpath(out)) and not os.path.samefile(
        job.folder, out
    ):
        mounts.append(("--ro-bind", out))

    arguments = [program, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    real = dict.fromkeys((kind, os.path.realpath(path)) for kind, path in mounts)
    for kind, place in sorted(real, key=lambda mount: mount[1].count("/")):
        arguments += [kind, place] if kind == "--tmpfs" else [kind, place, place]
    for link in _hidden_links([sys.executable, *(path for _, path in mounts)], private, [p for _, p in real]):
        arguments += ["--symlink", os.path.realpath(link), link]
    arguments += ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"]
    arguments += [] if sandbox.network else ["--unshare-net"]
    return [*arguments, "--setenv", "TMPDIR", "/tmp", "--chdir", "/", "--"]


def _shows_little(path: str) -> bool:
    return not hidden_by(path)


def _hidden_links(paths: list[str], private: list[str], mounted: list[str]) -> list[str]:
    """The links on the way to `paths` that an empty folder has replaced."""
    shown = [place for place in mounted if place not in private]
    steps = {str(step) for path in paths for step in (Path(path), *Path(path).parents)}
    links = {
        os.path.join(os.path.realpath(os.path.dirname(s)), os.path.basename(s))
        for s in steps
        if os.path.islink(s)
    }
    return [
        link
        for link in sorted(links)
        if any(_contains(folder, link) for folder in private) and not any(_contains(p, link) for p in shown)
    ]
