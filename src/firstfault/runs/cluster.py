"""The connection to a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from firstfault.errors import FirstfaultError

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A `distributed.Client` whose scheduler has at least one worker."""
    try:
        import distributed
    except ImportError:
        raise FirstfaultError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    open_client: Any = distributed.Client
    try:
        client = open_client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise FirstfaultError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise FirstfaultError(f"no worker joined {address} within {_WORKER_SECONDS} seconds") from None
        yield client
    finally:
        client.close()


def run_each(
    address: str, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> Iterator[tuple[int, Any]]:
    """Each call's index and result, as they finish. Calls that the cluster lost are left out."""
    with connect(address) as client:
        import distributed

        futures = [client.submit(_call, function, _Opaque(call), pure=False) for call in calls]
        pending = {future.key: (index, future) for index, future in enumerate(futures)}
        del futures
        wait: Any = distributed.wait
        while pending:
            try:
                finished = wait([future for _, future in pending.values()], 5, "FIRST_COMPLETED").done
            except TimeoutError:
                if client.status != "running" or not client.nthreads():
                    return  # every worker is gone
                continue
            for future in finished:
                index, _ = pending.pop(future.key)
                try:
                    result = future.result(timeout=_WORKER_SECONDS)
                except (distributed.KilledWorker, distributed.CancelledError, TimeoutError):
                    continue
                except ModuleNotFoundError as error:
                    raise FirstfaultError(f"install firstfault on the Dask workers: {error}") from None
                yield index, result.value


class _Opaque:
    """Keeps Dask from looking inside lists and tuples for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call(function: Callable[..., Any], arguments: _Opaque) -> _Opaque:
    return _Opaque(function(*arguments.value))
