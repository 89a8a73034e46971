"""Call a recognizer on a thread of its own, so that its caller can give up on it. That needs no signal."""

import contextvars
import ctypes
import sys
import sysconfig
import threading
import traceback
import weakref
from collections.abc import Callable
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

# Waiting in slices lets Ctrl-C through on Windows, and does not count time for which the process was suspended.
_SLICE_S = 0.25
_NOT_THE_USERS = (*(sysconfig.get_path(each) for each in ("stdlib", "purelib")), str(Path(__file__).parent), "<")


class NoAnswerError(TimeoutError):
    """A recognizer did not answer in time."""


def still_working() -> None:
    """From within a watched call that is made of many: start its time limit again."""
    if isinstance(thread := threading.current_thread(), _Worker):
        thread.signs_of_life += 1


class Watchdog:
    """All its calls run on one thread, until it is closed or one of them fails."""

    def __init__(self) -> None:
        _allow_for_compiling()
        self._worker: _Worker | None = None

    def call(self, work: Callable[[], Result], limit_s: float, source: str) -> Result:
        if self._worker is None or not self._worker.is_alive():  # a forked process inherits no threads
            self._worker = _Worker()
            self._dismiss = weakref.finalize(self, self._worker.orders.put, None)
            self._worker.start()
        worker = self._worker
        worker.orders.put((contextvars.copy_context(), work))
        try:
            result: Result
            result, error = worker.answer(limit_s, source)
        except BaseException:
            worker.interrupt()
            self.close()
            raise
        if error is not None:
            self.close()
            raise error
        return result

    def close(self) -> None:
        if self._worker:
            self._worker = None
            self._dismiss()


class _Worker(threading.Thread):
    """A daemon, so that one which never returns does not keep the process from ending."""

    def __init__(self) -> None:
        super().__init__(name="recognizer", daemon=True)
        self.orders: SimpleQueue[tuple[contextvars.Context, Callable[[], Any]] | None] = SimpleQueue()
        self.signs_of_life = 0
        self._answers: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

    def run(self) -> None:
        while self._obey():  # a call of its own, so that nothing of an order is held while waiting for the next
            pass

    def answer(self, limit_s: float, source: str) -> tuple[Any, BaseException | None]:
        left_s, seen = limit_s, self.signs_of_life
        while left_s > 0:
            try:
                return self._answers.get(timeout=min(left_s, _SLICE_S))
            except Empty:
                left_s, seen = left_s - _SLICE_S if seen == self.signs_of_life else limit_s, self.signs_of_life
        raise NoAnswerError(
            f"{source} gave no answer within {limit_s:.4g} s{self._whereabouts()}. "
            "If it is slow and not hung, raise answer_timeout."
        )

    def interrupt(self) -> None:
        """Ends a loop in Python, which would go on taking a core. A call that blocks is left where it is."""
        if self.ident and self.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident), ctypes.py_object(SystemExit))

    def _obey(self) -> bool:
        if (order := self.orders.get()) is None:
            return False
        context, work = order
        try:
            self._answers.put((context.run(work), None))
        except BaseException as error:
            _end_at_users_line(error)
            self._answers.put((None, error))
        return True

    def _whereabouts(self) -> str:
        frame = sys._current_frames().get(self.ident or 0)
        stack = traceback.extract_stack(frame) if frame else []
        own = [each for each in stack if not each.filename.startswith(_NOT_THE_USERS)] or stack
        return f", and was at {own[-1].filename}:{own[-1].lineno}" if own else ""


def _end_at_users_line(error: BaseException) -> None:
    """Messages give a traceback's last line, and one deep in pandas does not show a user what to change."""
    entry, last = error.__traceback__, None
    while entry:
        code = entry.tb_frame.f_code.co_filename
        last = entry if Path(code).is_absolute() and not code.startswith(_NOT_THE_USERS) else last
        entry = entry.tb_next
    if last:
        last.tb_next = None


@cache
def _allow_for_compiling() -> None:
    """However long numba takes over a first call, each of its passes is a sign of life."""
    from numba.core import event

    class Compiling(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            still_working()

        on_end = on_start

    event.register("numba:run_pass", Compiling())
