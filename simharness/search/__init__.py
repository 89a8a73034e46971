"""Search a scenario's distributions for flights that a recognizer gets wrong. docs/falsify.md has the method."""

from simharness.search.falsifying import falsify
from simharness.search.results import Failure, Falsification, Group

__all__ = ["Failure", "Falsification", "Group", "falsify"]
