"""Open and close cflib's connection, with a deadline on every wait and no thread left behind."""

import logging
import re
import threading
import time
from collections.abc import Callable
from typing import Any

from simharness.errors import AbsentError, InputError, RigError, needs_extra

POLL_S = 0.05
ADDRESS_ADVICE = (
    "Give the URI that cfclient shows, such as --address radio://0/80/2M/E7E7E7E7E7, "
    "or the one that `simharness standin crazyflie` prints."
)
_URI = re.compile(r"(udp|tcp)://[^\s:/]+:(?P<port>\d{1,5})/?|(?!udp:|tcp:)[a-z]+://\S+")
_LONGEST_HANDSHAKE_S = 90.0  # a thousand table entries, one at a time, over a poor radio link
_THREAD_ENDS_S = 3.0


def require_uri(address: str) -> None:
    if not (match := _URI.fullmatch(address)) or not 0 < int(match["port"] or 1) <= 65535:
        raise InputError(f"'{address}' is not the URI of a Crazyflie. {ADDRESS_ADVICE}")


class Connection:
    """One attempt: cflib does not reliably open the same object twice. `meanwhile` is called during every wait."""

    def __init__(self, address: str, patience_s: float, meanwhile: Callable[[], None]) -> None:
        with needs_extra("crazyflie"):
            import cflib.crtp
            from cflib.crazyflie import Crazyflie
        if not cflib.crtp.CLASSES:
            cflib.crtp.init_drivers()
            logging.getLogger("cflib").addHandler(logging.NullHandler())  # its tracebacks reach the user as our errors
        self.address, self.problem = address, ""
        self._patience_s, self._meanwhile = patience_s, meanwhile
        self._packets = 0
        self.cf = cf = Crazyflie()
        # cflib's own answer to an error closes the link from whichever thread met it, while others are sending,
        # and can deadlock with its ping thread.
        cf._link_error_cb = self._fail
        cf.link_statistics.start = lambda: None
        cf.connection_failed.add_callback(lambda _, message: self._fail(message))
        cf.packet_received.add_callback(self._count)

    def open(self) -> None:
        ready = threading.Event()
        self.cf.fully_connected.add_callback(lambda _: ready.set())
        self.cf.open_link(self.address)
        self.wait(ready, "the handshake", _LONGEST_HANDSHAKE_S)

    def wait(self, done: threading.Event, what: str, longest_s: float) -> None:
        """Silence is counted in polls, so that a stall of this process is not blamed on the vehicle."""
        deadline, quiet_s = time.monotonic() + longest_s, 0.0
        while True:
            packets = self._packets
            if done.wait(POLL_S):
                return
            self._meanwhile()
            quiet_s = quiet_s + POLL_S if packets == self._packets else 0.0
            overdue = quiet_s > self._patience_s or time.monotonic() > deadline
            if self.problem or (overdue and not self._packets):
                cause = f" ({self.problem})" if self.problem else ""
                advice = "Is it switched on, in range, and free of other programs?"
                raise AbsentError(f"No Crazyflie answers at {self.address}{cause}. {advice}")
            if overdue:
                raise RigError(f"The Crazyflie at {self.address} did not finish {what}. Switch it off and on.")

    def close(self) -> None:
        cf = self.cf
        workers: list[Any] = [each for each in threading.enumerate() if _works_for(each, cf)]
        cf.incoming.stop()
        if cf.link:
            cf.link.close()
        if cf.incoming.is_alive():
            cf.incoming.join(_THREAD_ENDS_S)
        cf.link = None  # or `close_link` would send zero thrust, which drops a vehicle that is landing by itself
        cf.close_link()
        for worker in workers:
            (worker.close if hasattr(worker, "close") else worker._close)()
            worker.request_queue.put(None)  # it may have taken the first before it knew that it should stop
            worker.join(_THREAD_ENDS_S)

    def _count(self, _: Any) -> None:
        self._packets += 1

    def _fail(self, message: str) -> None:
        self.problem = self.problem or " ".join(message.split("\n\n")[0].split())


def _works_for(thread: Any, cf: Any) -> bool:
    """cflib's parameter threads. It leaves one of them running after a handshake that broke off."""
    return hasattr(thread, "request_queue") and cf in (getattr(thread, "cf", None), getattr(thread, "_cf", None))
