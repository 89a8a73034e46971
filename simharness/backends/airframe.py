"""A JSBSim aircraft, loaded so that it opens no socket, writes no file and prints nothing."""

import math
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import jsbsim
import numpy as np

from simharness.documents.units import FOOT_M, KNOT_MPS
from simharness.errors import InputError, RigError, suggestion
from simharness.scenario.route import Situation
from simharness.vehicles.state import FIELDS

_ROOT = Path(jsbsim.get_default_root_dir())
_FULL_TRIM, _GROUND_TRIM = 1, 2
CLEAR_OF_GROUND_M = 100.0  # more than any airframe reaches down
_TRIM_GRID_M, _TRIM_GRID_MPS = 10.0, 0.1
_LOGGER = jsbsim.FGLogger()  # the base class drops every message

# Each field of the state after `time_s`: its property, and the factor to our unit.
_STATE_PROPERTIES = {
    "latitude": ("position/lat-geod-deg", 1.0),
    "longitude": ("position/long-gc-deg", 1.0),
    "altitude_m": ("position/geod-alt-ft", FOOT_M),
    "height_m": ("position/h-agl-ft", FOOT_M),
    "east_mps": ("velocities/v-east-fps", FOOT_M),
    "north_mps": ("velocities/v-north-fps", FOOT_M),
    "climb_mps": ("velocities/v-down-fps", -FOOT_M),
    "airspeed_mps": ("velocities/vc-kts", KNOT_MPS),
    "true_airspeed_mps": ("velocities/vt-fps", FOOT_M),
    "roll_rad": ("attitude/phi-rad", 1.0),
    "pitch_rad": ("attitude/theta-rad", 1.0),
    "heading_rad": ("attitude/psi-rad", 1.0),
    "angle_of_attack_rad": ("aero/alpha-rad", 1.0),
    "sideslip_rad": ("aero/beta-rad", 1.0),
    "roll_rate_radps": ("velocities/p-rad_sec", 1.0),
    "pitch_rate_radps": ("velocities/q-rad_sec", 1.0),
    "yaw_rate_radps": ("velocities/r-rad_sec", 1.0),
    "load_factor_g": ("accelerations/Nz", 1.0),
    "on_ground": ("gear/wow", 1.0),
}
STATE_FACTORS = np.array([_STATE_PROPERTIES[name][1] for name in FIELDS[1:]])


def aircraft_file(model: str) -> Path:
    path = Path(model) if model.endswith(".xml") else _ROOT / "aircraft" / model / f"{model}.xml"
    if not path.is_file():
        stock = sorted(folder.name for folder in (_ROOT / "aircraft").iterdir() if folder.is_dir())
        raise InputError(f"JSBSim has no aircraft '{model}'. {suggestion(model, stock)}")
    return path


def silence() -> None:
    """For the calling thread, since each has its own logger."""
    jsbsim.set_logger(_LOGGER)
    jsbsim.FGJSBBase().debug_lvl = 0


class Airframe:
    def __init__(self, model: str) -> None:
        silence()
        self.model, self.fdm = model, jsbsim.FGFDMExec(str(_ROOT))
        self._load(aircraft_file(model))
        self.engines = range(self.fdm.get_propulsion().get_num_engines())
        self._pressure_ratio = self.node("atmosphere/delta").get_double_value
        self._mixtures = [self.setter(f"fcs/mixture-cmd-norm[{engine}]") for engine in self.engines]
        self._gear_switch = self._switch("GroundReactions")
        self.state_getters = [self.node(_STATE_PROPERTIES[name][0]).get_double_value for name in FIELDS[1:]]

    def node(self, name: str) -> Any:
        """Refuses a name that JSBSim does not know, which a plain write would accept in silence."""
        node = self.fdm.get_property_manager().get_node(name)
        if node is None:
            raise RigError(f"JSBSim's {self.model} has no property '{name}'.")
        return node

    def setter(self, name: str) -> Callable[[float], Any]:
        return self.node(name).set_double_value  # type: ignore[no-any-return]

    def place(self, start: Situation, elevation_m: float, wind_mps: complex, roughly: bool = False) -> dict[str, float]:
        """Trim it at the start, engines running. Gives the controls that hold it there.

        Trimming takes as long as flying ten seconds. `roughly` borrows the trim of a start that is nearly the same.
        """
        fdm = self.fdm
        fdm["ic/terrain-elevation-ft"] = elevation_m / FOOT_M
        fdm["ic/lat-geod-deg"], fdm["ic/long-gc-deg"] = start.latitude, start.longitude
        fdm["ic/psi-true-rad"] = start.heading_rad % math.tau
        fdm["ic/h-agl-ft"] = 10.0 if start.on_ground else (start.altitude_m - elevation_m) / FOOT_M
        fdm["ic/vc-kts"] = start.airspeed_mps / KNOT_MPS
        fdm["gear/gear-cmd-norm"] = fdm["gear/gear-pos-norm"] = float(start.on_ground)
        fdm["propulsion/fuel_freeze"] = 1  # a flight may last a day
        self.feel_for_ground(start.on_ground or start.altitude_m - elevation_m < CLEAR_OF_GROUND_M)
        try:
            fdm.run_ic()
            fdm["propulsion/set-running"] = -1
            self.lean()
            if roughly and not start.on_ground:
                self._borrow_trim(start)
            else:
                fdm.do_trim(_GROUND_TRIM if start.on_ground else _FULL_TRIM)
        except jsbsim.BaseError as error:
            raise RigError(
                f"JSBSim cannot trim its {self.model} at {start.airspeed_mps / KNOT_MPS:.0f} kt and "
                f"{start.altitude_m / FOOT_M:.0f} ft ({error}). Try another airspeed or altitude."
            ) from None
        self._add_wind(wind_mps, start.on_ground)
        self.feel_for_ground(True)
        trims = {
            "aileron": fdm["fcs/aileron-cmd-norm"],
            "elevator": -fdm["fcs/pitch-trim-cmd-norm"],
            "rudder": -fdm["fcs/rudder-cmd-norm"],
            "throttle": fdm["fcs/throttle-cmd-norm"],
        }
        fdm["fcs/pitch-trim-cmd-norm"], fdm["fcs/elevator-cmd-norm"] = 0.0, -trims["elevator"]
        return trims

    def lean(self) -> None:
        """A piston engine left at full rich loses most of its power by 8000 ft."""
        mixture = min(1.0, self._pressure_ratio() * 1.05)
        for write in self._mixtures:
            write(mixture)

    def feel_for_ground(self, wanted: bool) -> None:
        """Finding that no wheel touches takes a fifth of each step."""
        self._gear_switch(float(wanted))

    def rest_idle_models(self) -> None:
        """It has no inputs or outputs, and with the fuel frozen its mass stays as it is."""
        for model in ("Input", "Output", "MassBalance"):
            self._switch(model)(0.0)

    def _switch(self, model: str) -> Callable[[float], Any]:
        """Turns one of JSBSim's models on or off, in the versions that allow it."""
        node = self.fdm.get_property_manager().get_node(f"simulation/models/FG{model}/enabled")
        return (lambda _: None) if node is None else node.set_double_value

    def _borrow_trim(self, start: Situation) -> None:
        fdm = self.fdm
        altitude_m = _TRIM_GRID_M * round(start.altitude_m / _TRIM_GRID_M)
        airspeed_mps = _TRIM_GRID_MPS * round(start.airspeed_mps / _TRIM_GRID_MPS)
        for name, value in _level_trim(self.model, altitude_m, airspeed_mps).items():
            fdm[name] = value
        fdm.set_trim_status(True)  # actuators move at once
        fdm.run_ic()
        fdm.get_propulsion().get_steady_state()
        fdm.run_ic()
        fdm.set_trim_status(False)

    def _add_wind(self, wind_mps: complex, on_ground: bool) -> None:
        """Trimming forgets the wind, so the trimmed aircraft is started again, moving with the air."""
        fdm = self.fdm
        if not wind_mps:
            return
        north_fps, east_fps = wind_mps.real / FOOT_M, wind_mps.imag / FOOT_M
        if not on_ground:
            velocity = {
                axis: fdm[f"velocities/v-{name}-fps"] for axis, name in (("n", "north"), ("e", "east"), ("d", "down"))
            }
            for name in ("phi", "theta", "psi"):
                fdm[f"ic/{name}{'-true' if name == 'psi' else ''}-rad"] = fdm[f"attitude/{name}-rad"]
            fdm["ic/vw-mag-fps"] = abs(wind_mps) / FOOT_M
            fdm["ic/vw-dir-deg"] = math.degrees(math.atan2(east_fps, north_fps))
            fdm["ic/vn-fps"], fdm["ic/ve-fps"] = velocity["n"] + north_fps, velocity["e"] + east_fps
            fdm["ic/vd-fps"] = velocity["d"]
            fdm.run_ic()
        fdm["atmosphere/wind-north-fps"], fdm["atmosphere/wind-east-fps"] = north_fps, east_fps

    def _load(self, path: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, path.name).write_bytes(_sealed(path.absolute(), path.read_bytes()))
            self.fdm.set_aircraft_path(scratch)
            try:
                loaded = self.fdm.load_model(path.stem, False)
            except jsbsim.BaseError as error:
                raise RigError(f"JSBSim cannot load {path}: {error}") from None
        if not loaded:
            raise RigError(f"JSBSim cannot load {path}.")


@lru_cache(maxsize=4096)
def _level_trim(model: str, altitude_m: float, airspeed_mps: float) -> dict[str, float]:
    """The properties to set, in order. It has an airframe of its own, so that no flight depends on an earlier one."""
    airframe = Airframe(model)
    trims = airframe.place(Situation(45.0, 0.0, altitude_m, 0.0, airspeed_mps, False), altitude_m - 1000.0, 0j)
    fdm = airframe.fdm
    return {
        **{f"ic/{angle}-rad": fdm[f"attitude/{angle}-rad"] for angle in ("phi", "theta")},
        **{f"ic/{axis}-fps": fdm[f"velocities/{axis}-fps"] for axis in "uvw"},
        **{f"fcs/throttle-cmd-norm[{engine}]": trims["throttle"] for engine in airframe.engines},
        "fcs/aileron-cmd-norm": trims["aileron"],
        "fcs/pitch-trim-cmd-norm": -trims["elevator"],
        "fcs/rudder-cmd-norm": -trims["rudder"],
    }


@lru_cache(maxsize=8)
def _sealed(path: Path, xml: bytes) -> bytes:
    """A copy without its inputs and outputs. Disabling them after loading is too late."""
    try:
        aircraft = ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not valid XML: {error}.") from None
    for element in aircraft.findall("input") + aircraft.findall("output"):
        aircraft.remove(element)
    for element in aircraft.iterfind(".//*[@file]"):
        name = element.attrib["file"].removesuffix(".xml") + ".xml"
        nearby = (path.parent / folder / name for folder in ("", "Systems", "Engines"))
        if own := next((file for file in nearby if file.is_file()), None):
            element.set("file", str(own.resolve()))
    return bytes(ElementTree.tostring(aircraft))
