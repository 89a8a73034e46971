"""Gymnasium environments over the loop. Importing this registers them as `simharness/...`."""

from pathlib import Path

from simharness.errors import needs_extra

with needs_extra("gym"):
    import gymnasium

_SCENARIOS = Path(__file__).parent / "scenarios"

for _task, _entry_point in (("Fly", "flying:FlyEnv"), ("Recognize", "recognizing:RecognizeEnv")):
    for _family in ("Aeroplane", "Quadrotor"):
        gymnasium.register(
            f"simharness/{_task}{_family}-v0",
            f"{__name__}.{_entry_point}",
            kwargs={"scenario": str(_SCENARIOS / f"{_family.lower()}.yaml")},
        )
