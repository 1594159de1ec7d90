"""`firstfault run`: one command, in our place."""

import os
import signal
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from firstfault import limits as sizes
from firstfault.capture import environment
from firstfault.capture.launch import Command
from firstfault.capture.logfile import LogFile
from firstfault.capture.relay import above_standard
from firstfault.capture.supervisor import Ending, Supervisor
from firstfault.capture.units import Limits
from firstfault.errors import FirstfaultError

_UNKEPT_LOG_BYTES = 256 * sizes.MIB
_AT_A_LIMIT = 124


@contextmanager
def open_log(path: str | None) -> Iterator[BinaryIO]:
    """Without a path, a file that has no name."""
    try:
        if path is None:
            with tempfile.TemporaryFile() as nameless:
                descriptor = os.dup(nameless.fileno())
        elif os.path.exists(path) and not stat.S_ISREG(os.stat(path).st_mode):
            raise FirstfaultError(f"{path}: --log needs an ordinary file, which can be read again")
        else:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o666)
    except OSError as error:
        raise FirstfaultError(f"cannot write {path or 'a temporary log'}: {error.strerror}") from None
    with open(above_standard(descriptor), "rb") as file:
        yield file


def run_command(
    arguments: Sequence[str], file: BinaryIO, limits: Limits, *, is_kept: bool, trace: bool, cores: str | None
) -> tuple[Ending, OSError | None]:
    """How it ended, and what went wrong with the log, if anything. `file` is left at its start."""
    log = LogFile(file.fileno(), None if is_kept else _UNKEPT_LOG_BYTES)
    supervisor = Supervisor(log, limits, job=False, trace=trace, cores=cores)
    ending = supervisor.run(Command(arguments, environment.with_better_logs(environment.inherited())))
    supervisor.finish(ending)
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return ending, log.error


def exit_status(ending: Ending) -> int:
    if ending.limit:
        return _AT_A_LIMIT
    return ending.status if ending.status >= 0 else 128 - ending.status


def needs_explaining(ending: Ending) -> bool:
    """Whoever pressed Ctrl-C, or closed the pipe, knows why the command ended."""
    return exit_status(ending) not in (0, 128 + signal.SIGINT, 128 + signal.SIGPIPE) and not ending.error
