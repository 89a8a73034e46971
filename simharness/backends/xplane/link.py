"""What the driver needs of a transport. Neither acknowledges anything, so callers look in the frames for the effect."""

import select
import socket
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple, TypeAlias

from simharness.backends.xplane.datarefs import Frame
from simharness.errors import AbsentError, InputError

# A sequence is written to an array from its first element on.
Values: TypeAlias = Mapping[str, float | Sequence[float]]


class Fix(NamedTuple):
    """A position in double precision. It comes with no time."""

    latitude: float
    longitude: float
    elevation_m: float


class Pose(NamedTuple):
    latitude: float
    longitude: float
    elevation_m: float
    heading_deg: float
    pitch_deg: float = 0.0


class Link(ABC):
    USUAL_PORT: ClassVar[int]
    ADVICE: ClassVar[str]  # what to look at when nothing answers

    def __init__(self, host: str, port: int, names: Mapping[str, str]) -> None:
        """`names` maps the keys of a frame to datarefs."""
        try:
            self.address = (socket.gethostbyname(host), port)
        except (OSError, UnicodeError):
            raise InputError(f"There is no computer named '{host}'.") from None
        self.names = names

    @abstractmethod
    def poll(self, timeout_s: float) -> list[Frame | Fix]:
        """What has arrived. It keeps the streams flowing, so call it often."""

    @abstractmethod
    def write(self, values: Values) -> None: ...

    @abstractmethod
    def command(self, name: str) -> None: ...

    @abstractmethod
    def move(self, pose: Pose) -> None:
        """Velocity and rates stay as they were."""

    @abstractmethod
    def close(self) -> None: ...

    def load(self, aircraft: str, pose: Pose, speed_mps: float) -> bool:
        """Start a new flight, if the transport can."""
        return False

    def show(self, text: str) -> None:  # noqa: B027 (optional)
        """Draw text inside X-Plane, if the transport can."""

    def open_socket(self, port: int = 0) -> socket.socket:
        """On the one interface that leads to X-Plane. Not connected, because X-Plane answers from another port."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.connect(self.address)  # sends nothing
            except OSError as error:
                raise AbsentError(f"{self.address[0]} cannot be reached: {error.strerror}.") from None
            interface = probe.getsockname()[0]
        opened = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            opened.bind((interface, port))
        except OSError:  # the port is taken
            opened.bind((interface, 0))
        opened.setblocking(False)
        return opened

    def send(self, through: socket.socket, datagram: bytes) -> None:
        with suppress(BlockingIOError, ConnectionError):  # no worse than a lost packet
            through.sendto(datagram, self.address)

    def receive(self, through: socket.socket, timeout_s: float) -> Iterator[bytes]:
        if not select.select([through], [], [], timeout_s)[0]:
            return
        for _ in range(1000):
            try:
                datagram, (sender, _port) = through.recvfrom(65535)
            except BlockingIOError:
                return
            except ConnectionError:  # how Windows reports that an earlier packet found no listener
                continue
            if sender == self.address[0]:
                yield datagram
