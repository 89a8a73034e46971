"""How long a recognizer may take over a call before it counts as hung."""

import math
from collections.abc import Callable

from recognizers.contract import Recognizer
from recognizers.watchdog import NoAnswerError, Result, Watchdog

# The usual time limit of a call: so much, and more for each sample or frame in it.
_PATIENCE_S, _PER_SAMPLE_S, _PER_FRAME_S = 60.0, 0.02, 1.0
_PATIENCE_AFTER_HANG_S = 5.0  # or one that hangs on every flight of a dataset would take a minute for each
_HAVE_HUNG: set[tuple[type, str]] = set()


class Caller:
    """Makes the calls to a recognizer for one flight. Without `limit_s`, each has the usual limit."""

    def __init__(self, own: Recognizer, name: str, limit_s: float | None) -> None:
        self.own, self._identity, self._limit_s = own, (type(own), name), limit_s
        trusted = limit_s == math.inf or (limit_s is None and _is_shipped(own))
        self._watchdog = None if trusted else Watchdog()

    def call(self, work: Callable[[], Result], samples: int, source: str) -> Result:
        if self._watchdog is None:
            return work()
        patience_s = _PATIENCE_AFTER_HANG_S if self._identity in _HAVE_HUNG else _PATIENCE_S
        usual_s = patience_s + samples * (_PER_FRAME_S if self.own.frames else _PER_SAMPLE_S)
        try:
            return self._watchdog.call(work, self._limit_s or usual_s, source)
        except NoAnswerError:
            if self._limit_s is None:
                _HAVE_HUNG.add(self._identity)
            raise

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.close()


def _is_shipped(own: Recognizer) -> bool:
    """Those that hold no code of a user's are spared the change of thread, which is much of a sample's cost."""
    package, _, module = type(own).__module__.partition(".")
    return package == "recognizers" and not module.startswith("adapters") and "open" not in vars(own)
