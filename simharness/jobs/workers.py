"""Do many pieces of work: in this process, on all cores, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar

from simharness.errors import InputError, RigError, needs_extra

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_CONNECT_S = 10
# Each worker has a core to itself, so its libraries must not spread over the others.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


class Workers:
    """They start when there is first enough work for them, and end on leaving.

    No more start than that work has pieces, unless `most_pieces` says that larger work will follow.
    """

    def __init__(self, count: int | None = None, cluster: str | None = None, most_pieces: int = 0) -> None:
        if count is not None and cluster is not None:
            raise InputError("Give --workers or --cluster, not both.")
        if count is not None and count < 1:
            raise InputError(f"--workers must be 1 or more, not {count}.")
        self._count, self._cluster, self._most_pieces = count, cluster, most_pieces
        self._executor: Executor | None = None
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        if self._cluster is not None:
            self._executor = self._connect(self._cluster)
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    def each(self, work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
        """The results, in the order that they are finished."""
        if not self._executor and len(pieces) > 1 and self._count != 1:
            self._executor = self._spawn(max(len(pieces), self._most_pieces))
        if not self._executor:
            yield from map(work, pieces)
            return
        try:
            for future in as_completed([self._executor.submit(work, piece) for piece in pieces]):
                yield future.result()
        except Exception as error:
            if isinstance(error, BrokenExecutor) or type(error).__module__.startswith(("distributed", "concurrent")):
                raise RigError(
                    f"The workers were lost ({type(error).__name__}), perhaps for lack of memory."
                ) from error
            raise

    def _spawn(self, pieces: int) -> Executor | None:
        import loky  # unlike the standard library's, its workers do not run the caller's script again

        if (count := min(self._count or loky.cpu_count(), pieces)) == 1:
            return None
        executor: Any = loky.ProcessPoolExecutor(count, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),))
        self._exits.callback(executor.shutdown, kill_workers=True)
        return executor  # type: ignore[no-any-return]

    def _connect(self, address: str) -> Executor:
        with needs_extra("cluster"):
            from distributed import Client

        try:
            client = self._exits.enter_context(Client(address, timeout=_CONNECT_S, set_as_default=False))
        except ValueError as error:
            raise InputError(
                f"'{address}' is not a Dask scheduler's address, such as tcp://host:8786: {error}."
            ) from None
        except OSError:
            raise RigError(f"No Dask scheduler answered at {address} within {_CONNECT_S} s.") from None
        executor: Executor = client.get_executor(pure=False)
        return executor


def _serve(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a worker does not outlive a parent that was killed."""
    import psutil

    def follow() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
