"""The environment that a command gets."""

import os
from collections.abc import Mapping
from contextlib import suppress


def inherited() -> dict[str, str]:
    """Ours, less the locale that Python gives itself when it finds none."""
    environment = dict(os.environ)
    with suppress(OSError), open("/proc/self/environ", "rb") as file:
        _, was_set, value = (b"\0" + file.read()).partition(b"\0LC_CTYPE=")
        environment.pop("LC_CTYPE", None)
        if was_set:
            environment["LC_CTYPE"] = os.fsdecode(value.partition(b"\0")[0])
    return environment


def with_better_logs(environment: Mapping[str, str]) -> dict[str, str]:
    """Only settings that add stacks to a failure. None changes an exit status, and the user's own stand."""
    better = {"PYTHONFAULTHANDLER": "1", "RUST_BACKTRACE": "1", **environment}
    for name, option in (("UBSAN_OPTIONS", "print_stacktrace"), ("TSAN_OPTIONS", "second_deadlock_stack")):
        if option not in (given := environment.get(name, "")):
            better[name] = f"{option}=1:{given}".rstrip(":")
    return better
