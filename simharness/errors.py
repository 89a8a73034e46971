"""The two ways in which work stops. Their messages are for users."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SimharnessError(Exception):
    exit_status: int


class InputError(SimharnessError, ValueError):
    """A file, option or value that the user gave is wrong."""

    exit_status = 2


class RigError(SimharnessError, RuntimeError):
    """The simulator, the recognizer or the disk failed."""

    exit_status = 3


class AbsentError(RigError):
    """No simulator or hardware is there at all. One that answers and is not fit to fly is broken instead."""


def suggestion(given: object, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them when none is near."""
    names = {name.lower(): name for name in valid}
    nearest = get_close_matches(str(given).lower(), names, n=1, cutoff=0.55)
    return f"Did you mean '{names[nearest[0]]}'?" if nearest else f"Choose from: {', '.join(names.values())}."


def describe_exception(error: BaseException) -> str:
    """One line that says what a user's code raised, and where."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    in_their_code = len(frames) > 1 and not isinstance(error, ImportError | SyntaxError)
    in_their_code = in_their_code and not type(error).__module__.startswith("recognizers.")  # those say where
    where = f" ({frames[-1].filename}:{frames[-1].lineno})" if in_their_code else ""
    return f"{type(error).__name__}: {error}{where}"


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turn whatever a plug-in raises into a failure of the rig."""
    try:
        yield
    except SimharnessError:
        raise
    except (Exception, SystemExit) as error:
        raise RigError(f"{culprit} failed. {describe_exception(error)}") from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put around the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        install = f'python -m pip install ".[{extra}]"'
        raise InputError(f"This needs '{error.name}'. In the simharness checkout, run: {install}") from None
