"""Joysticks, through pygame. Use them from one thread: on macOS it must be the main one."""

import os
from typing import Any

from simharness.backends.stick.mapping import Device, Mapping, load_mapping
from simharness.errors import AbsentError, InputError, RigError, needs_extra


def started_pygame() -> Any:
    """With no banner, no window, and Ctrl-C left to Python."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    with needs_extra("xplane"):
        import pygame
    pygame.display.init()  # the event queue belongs to it
    pygame.joystick.init()
    return pygame


class Sticks:
    """Without a mapping it takes a shipped one, and leaves out what the device lacks."""

    def __init__(self, mapping: Mapping | None) -> None:
        self._pygame = pygame = started_pygame()
        pygame.event.clear()
        free = [pygame.joystick.Joystick(index) for index in range(pygame.joystick.get_count())]
        names = [stick.get_name() for stick in free]
        usual = "warthog" if any("joystick - hotas warthog" in name.lower() for name in names) else "generic"
        self._opened: list[tuple[Device, Any, str]] = []
        for device in (mapping or load_mapping(usual)).devices:
            stick = next((each for each in free if device.name.lower() in each.get_name().lower()), None)
            if stick is not None:
                free.remove(stick)
                self._opened.append((device, stick, stick.get_name()))
                if mapping:
                    _require_controls(device, stick)
            elif not device.optional:
                named = f" named '{device.name}'" if device.name else ""
                advice = f"These are: {', '.join(names)}. Name one in --stick." if names else "Plug one in."
                raise AbsentError(f"No joystick{named} is connected. {advice}")

    def read(self) -> dict[str, float]:
        """Axes from -1 to 1 by their names, and 1 for each button that is down, as `NAME_button`."""
        removed = {
            event.instance_id for event in self._pygame.event.get() if event.type == self._pygame.JOYDEVICEREMOVED
        }
        inputs: dict[str, float] = {}
        for device, stick, name in self._opened:
            if stick.get_instance_id() in removed:
                raise RigError(f"The joystick '{name}' was unplugged.")
            for control, axis in device.axes:
                if axis and axis.axis < stick.get_numaxes():
                    inputs[control] = axis.shaped(stick.get_axis(axis.axis))
            for control, button in device.buttons:
                if button is not None and button < stick.get_numbuttons() and stick.get_button(button):
                    inputs[f"{control}_button"] = 1.0
            has_hat = device.trim_hat is not None and device.trim_hat < stick.get_numhats()
            if has_hat and (forward := stick.get_hat(device.trim_hat)[1]):
                inputs["trim_down_button" if forward > 0 else "trim_up_button"] = 1.0
        return inputs

    def close(self) -> None:
        while self._opened:
            self._opened.pop()[1].quit()


def _require_controls(device: Device, stick: Any) -> None:
    wanted = [("axis", name, axis.axis, stick.get_numaxes()) for name, axis in device.axes if axis]
    wanted += [("button", name, number, stick.get_numbuttons()) for name, number in device.buttons]
    wanted += [("hat", "trim", device.trim_hat, stick.get_numhats())]
    for kind, name, number, count in wanted:
        if number is not None and number >= count:
            raise InputError(f"'{stick.get_name()}' has no {kind} {number} for {name}: it has {count}, counted from 0.")
