"""A plain function over a pandas table, as a recognizer."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from recognizers.adapters.answers import reading_of
from recognizers.adapters.looking import Adapter, Look, Looking, Pace, Reading
from recognizers.contract import Track, fold
from recognizers.geodesy import local_m
from recognizers.guard import ContractError, name_of
from recognizers.vocabulary import LABELS, Segment
from recognizers.watchdog import still_working


class FunctionRecognizer(Adapter):
    """Its table reaches back two windows, so that each row whose label is taken has a whole window behind it."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        labels: Sequence[str] = LABELS,
        channels: Sequence[str] = (),
        window_s: float = 300.0,
        step_s: float = 1.0,
        least_rows: int = 4,
        answer_timeout: float | None = None,
    ) -> None:
        self.function, self.__name__, self.__doc__ = function, name_of(function), function.__doc__
        self.declare(labels, channels, answer_timeout, window_s=window_s, step_s=step_s, least_rows=least_rows)
        self.pace = Pace(step_s, 2 * window_s, window_s, math.ceil(least_rows))
        with suppress(TypeError):  # a callable object has no file of its own
            self.source_file = inspect.getfile(function)
        try:
            signature = inspect.signature(function)
            self._takes_kind = "kind" in signature.parameters
            signature.bind("table", **self._extras(None))
        except (TypeError, ValueError):
            raise ContractError(
                f"{self.__name__} is not a recognizer: a function must take one argument, the table of samples."
            ) from None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """A decorated function can still be called."""
        return self.function(*arguments, **keywords)

    def read(self, looks: Sequence[Look], kind: str | None) -> Iterator[Reading]:
        for look in looks:
            still_working()
            yield reading_of(self, self.function(_table(look.rows), **self._extras(kind)), look.rows["time_s"])

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        """One call for each stretch between gaps."""
        stream = Looking(self, Pace(math.inf, math.inf, math.inf, self.pace.least_rows), kind)
        return [segment._replace(detected_s=None) for segment in fold([*stream.push(track), *stream.close()])]

    def _extras(self, kind: str | None) -> dict[str, str | None]:
        return {"kind": kind} if self._takes_kind else {}


def _table(rows: Track) -> pd.DataFrame:
    """A copy, which the function may change."""
    columns = dict(rows)
    if "latitude" in rows and "east_m" not in rows:
        columns["east_m"], columns["north_m"] = local_m(rows["latitude"], rows["longitude"])
    return pd.DataFrame(np.array(list(columns.values())).T, columns=list(columns), copy=False)
