"""A connection to X-Plane: its newest frame, and the few things that the driver does to it."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simharness.backends.xplane import datarefs
from simharness.backends.xplane.address import DISCOVER, TRANSPORTS, Address, discovered
from simharness.backends.xplane.datarefs import STREAMED, Frame
from simharness.backends.xplane.link import Fix
from simharness.backends.xplane.web import WebApi
from simharness.errors import AbsentError, RigError
from simharness.vehicles.state import STATE, States

POLL_S = 0.02
_ANSWER_S = 2.0
_REPEAT_S = 0.1
_PATIENCE_S = 20.0
_OUR_OVERRIDES = ("override_roll", "override_pitch", "override_yaw", "override_throttles")
_HEADING_MODE, _VERTICAL_SPEED_MODE = 1, 4


class Cockpit:
    def __init__(self, address: Address, button: int | None = None) -> None:
        self.address = address = discovered(address) if address.host == DISCOVER else address
        self.link = TRANSPORTS[address.transport](address.host, address.port, datarefs.with_button(button or 0))
        web = WebApi(self.link.address[0], address.web_port)
        self.web = web if address.web_port and web.probe() else None
        self.frame: Frame = {}
        self.engines = 1
        self._levers: tuple[float, ...] = ()
        self._levers_due_s = 0.0
        self._engaged_servos = False

    @property
    def state(self) -> States:
        return np.array([datarefs.state_of(self.frame)], STATE)

    def listen(self) -> bool:
        """Whether a flight is running. At the main menu only the Web API answers."""
        if self.wait(lambda frame: True, _ANSWER_S):
            return True
        if self.web and self.web.starts_flights:
            return False
        raise self.silence()

    def silence(self) -> RigError:
        web, error = (", although its Web API does", RigError) if self.web else ("", AbsentError)
        return error(f"X-Plane does not answer at {self.address}{web}. {self.link.ADVICE}")

    def wait(
        self, condition: Callable[[Frame], object], seconds: float, meanwhile: Callable[[], object] | None = None
    ) -> bool:
        """Until a new frame meets the condition. `meanwhile` is repeated, since any packet may be lost."""
        deadline_s, due_s = time.monotonic() + seconds, 0.0
        while (now_s := time.monotonic()) < deadline_s:
            if meanwhile and now_s >= due_s:
                meanwhile()
                due_s = now_s + _REPEAT_S
            for message in self.link.poll(POLL_S):
                if not isinstance(message, Fix):
                    self.frame = message
                    if condition(message):
                        return True
        return False

    def frames(self, seconds: float) -> Iterator[float]:
        """Keeps `frame` new for this long on the simulator's clock, and gives the time since the last."""
        end_s = self.frame["time"] + seconds
        while (last_s := self.frame["time"]) < end_s:
            if not self.wait(lambda frame: frame["time"] > last_s, _PATIENCE_S):
                raise RigError(f"X-Plane's clock stood still for {_PATIENCE_S:.0f} s. Is it paused, or is a menu open?")
            yield self.frame["time"] - last_s

    def unpause(self) -> None:
        paused_at_s = self.frame.get("time", math.inf)
        running = self.wait(
            lambda frame: not frame["paused"] and frame["time"] != paused_at_s,
            _PATIENCE_S,
            lambda: self.link.command("sim/operation/pause_off"),
        )
        if not running:
            raise RigError("X-Plane does not leave its pause. Close any menu or dialog, and leave replay mode.")

    def fly(self, controls: NDArray[Any], stick: bool = True) -> None:
        """Write the autopilot's controls. Overrides are asked for again whenever a frame shows one off."""
        pilot, frame = controls[0], self.frame
        values: dict[str, Any] = {datarefs.THROTTLES: [pilot["throttle"]] * self.engines}
        for key in _OUR_OVERRIDES:
            if frame[key] != (wanted := float(stick or key == "override_throttles")):
                values[STREAMED[key]] = wanted
        if stick:
            values |= {name: pilot[control] for control, name in datarefs.STICK.items()}
            if frame["servos"]:
                self.link.command("sim/autopilot/servos_off_any")
        levers = tuple(round(float(pilot[control]), 2) for control in datarefs.LEVERS)
        if levers != self._levers or frame["time"] > self._levers_due_s:
            values |= dict(zip(datarefs.LEVERS.values(), levers, strict=True))
            self._levers, self._levers_due_s = levers, frame["time"] + 1
        self.link.write(values)

    def engage_servos(self) -> bool:
        """One more step towards X-Plane's own autopilot holding heading and vertical speed. True once it does."""
        self._engaged_servos = True
        wanted = (
            ("servos", 1, "servos_on"),
            ("heading_mode", _HEADING_MODE, "heading"),
            ("altitude_mode", _VERTICAL_SPEED_MODE, "vertical_speed"),
        )
        command = next((command for key, value, command in wanted if self.frame[key] != value), None)
        if command:
            self.link.command(f"sim/autopilot/{command}")
        return command is None

    def release(self) -> bool:
        """Turn off every override, ours or left by a killed run. True once a frame shows them off."""
        values = dict.fromkeys((STREAMED[key] for key in datarefs.OVERRIDES), 0.0)
        values[datarefs.THROTTLE_LATCH] = datarefs.THROTTLE_UNLATCHED
        if self.frame.get("override_throttles"):  # or the engines jump to wherever the lever was left
            values["sim/cockpit2/engine/actuators/throttle_ratio_all"] = self.frame["throttle"]

        def let_go() -> None:
            self.link.write(values)
            if self._engaged_servos:
                self.link.command("sim/autopilot/servos_off_any")

        # For a while, so that a delayed write of ours cannot be the last word.
        self.wait(lambda frame: False, 2 * _REPEAT_S, let_go)
        return self.wait(lambda frame: not any(frame[key] for key in datarefs.OVERRIDES), _ANSWER_S / 2, let_go)

    def close(self) -> None:
        try:
            if self.frame:
                self.release()
        finally:
            self.link.close()
