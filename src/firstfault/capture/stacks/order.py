"""Which thread of a stopped tree to show first: the one that the others are waiting for."""

from typing import NamedTuple

from firstfault.frames.roles import role_of
from firstfault.model import Frame
from firstfault.patterns import Pattern

_WAITS_FOR_ANOTHER = Pattern(
    r"(?:^|_|::)(?:join|clockjoin_ex|wait[34]|waitpid|waitid|wait_for_tstate_lock|shutdown|communicate"
    r"|sigsuspend|result|as_completed)$"
)
_WAITS_FOR_WORK = Pattern(r"^(?:wait|get)$|cond_(?:timed|clock)?wait")
_WAITS_FOR_LOCK = Pattern(
    r"mutex_(?:timed|clock)?lock|rwlock_(?:rd|wr)lock|lock_PyThread_acquire_lock|^r?lock_acquire"
    r"|^acquire_timed|[mM]utex::lock|^(?:__GI_)?flock$"
)


class ThreadStack(NamedTuple):
    pid: int
    name: str
    thread: int
    frames: list[Frame]
    is_busy: bool = False
    weight: int = 0  # of its process: how deep in the tree it is, or how large


def suspicion(stack: ThreadStack, *, by_weight: bool) -> tuple[int, ...]:
    """Higher for a likelier culprit."""
    roles = [role_of(frame) if frame.line else None for frame in stack.frames[:200]]
    own = roles.index("user") if "user" in roles else None
    # What the program's own innermost line has called.
    calls = [frame.function or "" for frame in stack.frames[: 30 if own is None else own]]
    for_another, for_work, for_lock = (
        any(map(pattern.search, calls)) for pattern in (_WAITS_FOR_ANOTHER, _WAITS_FOR_WORK, _WAITS_FOR_LOCK)
    )
    return (
        stack.weight if by_weight else 0,
        stack.is_busy,
        own is not None,
        not for_another,
        for_lock and not for_work and not for_another,
        stack.thread == stack.pid,
        stack.weight,
    )
