"""Lists of seeds as people write them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from simharness.errors import InputError

Seeds: TypeAlias = int | str | Iterable[int | str]

MOST_SEEDS = 100_000
_RANGE = re.compile(r"(-?[0-9]{1,30})(?:(?:-|\.\.)([0-9]{1,30}))?")


def parse_seeds(given: Seeds) -> list[int]:
    """From numbers, or text such as '7', '0-9' or '1,4,10-12'. A range includes both ends. Repeats are dropped."""
    seeds: dict[int, None] = {}
    for part in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        for word in re.split(r"[,\s]+", re.sub(r"\s*(-|\.\.)\s*", r"\1", str(part)).strip(", \n")):
            if not (found := _RANGE.fullmatch(word)):
                raise InputError(f"'{word}' is not a seed. Write a whole number such as 7, or a range such as 0-9.")
            first, last = int(found[1]), int(found[2] or found[1])
            if last < first:
                raise InputError(f"The seeds {word} run backwards. Write {last}-{first}.")
            if len(seeds) + last - first >= MOST_SEEDS:
                raise InputError(f"That is more than {MOST_SEEDS:,} seeds. For so many flights, use `generate`.")
            seeds |= dict.fromkeys(range(first, last + 1))
    if not seeds:
        raise InputError("The list of seeds is empty.")
    return list(seeds)
