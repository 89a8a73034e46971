import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws numbers from the source of whichever modules are loaded, so examples would vary with test order.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def real_data():
    """The folder of real logs and labelled sets, which is not part of the project."""
    if not os.environ.get("SIMHARNESS_TEST_DATA"):
        pytest.skip("SIMHARNESS_TEST_DATA does not name the folder of real flights")
    return Path(os.environ["SIMHARNESS_TEST_DATA"]).resolve()
