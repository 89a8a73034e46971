"""Where X-Plane is."""

import socket
import struct
import time
from typing import NamedTuple

from simharness.backends.xplane import web
from simharness.backends.xplane.link import Link
from simharness.backends.xplane.native import NativeLink
from simharness.backends.xplane.xpc import XpcLink
from simharness.errors import AbsentError, InputError, RigError, suggestion

TRANSPORTS: dict[str, type[Link]] = {"udp": NativeLink, "xpc": XpcLink}
DISCOVER = "discover"

_BEACON_GROUP, _BEACON_PORT = "239.255.1.1", 49707
_BEACON = struct.Struct("<4sxBBiiIH")
_XPLANE, _MASTER = 1, 1
_DISCOVERY_S = 3.0


class Address(NamedTuple):
    host: str
    port: int
    transport: str
    web_port: int  # 0 for none

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def parse_address(address: str | None, transport: str, web_port: int | None) -> Address:
    if transport not in TRANSPORTS:
        raise InputError(f"'{transport}' is not a transport. {suggestion(transport, TRANSPORTS)}")
    usual_port = TRANSPORTS[transport].USUAL_PORT
    host, colon, port_text = (address or "").strip().partition(":")
    if colon and not (port_text.isdecimal() and 0 < int(port_text) < 65536):
        raise InputError(f"'{address}' is not an address. Write it like 127.0.0.1:{usual_port}.")
    port = int(port_text or usual_port)
    for other, link in TRANSPORTS.items():
        if other != transport and port == link.USUAL_PORT:  # their packets look alike and are not
            raise InputError(f"Port {port} belongs to --transport {other}; {transport} uses {usual_port}.")
    if web_port is not None and not 0 <= web_port < 65536:
        raise InputError(f"{web_port} is not a port.")
    # Another port is another simulator, such as the stand-in, and the Web API on 8086 would not be its own.
    usual_web_port = web.USUAL_PORT if port == usual_port else port
    return Address(host or "127.0.0.1", port, transport, usual_web_port if web_port is None else web_port)


def discovered(address: Address, listener: socket.socket | None = None) -> Address:
    """The first X-Plane whose beacon is heard. The beacon has the port of the native protocol."""
    with listener or _join_beacon_group() as listening:
        deadline_s = time.monotonic() + _DISCOVERY_S
        while (left_s := deadline_s - time.monotonic()) > 0:
            listening.settimeout(left_s)
            try:
                datagram, (host, _) = listening.recvfrom(2048)
            except TimeoutError:
                break
            if len(datagram) >= _BEACON.size:
                header, _, _, application, _, role, port = _BEACON.unpack_from(datagram)
                if (header, application, role) == (b"BECN", _XPLANE, _MASTER):
                    return address._replace(host=host, port=port if address.transport == "udp" else address.port)
    raise AbsentError(f"No X-Plane beacon was heard in {_DISCOVERY_S:.0f} s. {NativeLink.ADVICE}")


def _join_beacon_group() -> socket.socket:
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("", _BEACON_PORT))
        listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton(_BEACON_GROUP) + bytes(4))
    except OSError as error:
        listener.close()
        raise RigError(f"X-Plane's beacon cannot be listened for: {error.strerror}. Give --address.") from None
    return listener
