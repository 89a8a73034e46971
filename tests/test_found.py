"""Flights that `falsify` found. Each file is named after the recognizer that once got it wrong."""

from pathlib import Path

import pytest

import simharness

CASES = sorted(Path(__file__).with_name("found").glob("*.yaml"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_fault_that_was_mended_stays_mended(path, tmp_path):
    result = simharness.run(path, recognizer=path.stem.partition("-")[0], backend="synthetic", out=tmp_path)
    assert result.passed, result.checks
