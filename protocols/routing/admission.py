"""A coordinator that lets nodes into the network."""

from dataclasses import dataclass

from protocols.routing.forwarding import Forwarder
from protocols.routing.gradient import Claim
from sim.frames import Message
from sim.node import Process, Protocol
from sim.settings import settings
from sim.trace.events.routing import ADMITTED

FIRST_WAIT_PACES = 5
LONGEST_WAIT_PACES = 32


@dataclass(frozen=True, slots=True)
class Join(Message):
    """Carries the node's long address."""

    size_bytes = 8


@dataclass(frozen=True, slots=True)
class Welcome(Message):
    """Carries the long address back, with a short one."""

    size_bytes = 10


@settings
class Admission(Protocol):
    """A node sends no data until the coordinator has welcomed it. List it after the router.

    The sink passes all letters on to the coordinator, so a central router's graph is solved
    there. Everyone is welcome, and one sink is served. Keys and leaving are left out.
    """

    coordinator_role: str = "coordinator"

    def setup(self) -> None:
        self._router = router = self.node.need(Forwarder)
        self._members: set[int] = set()
        self._is_coordinator = self.node.role == self.coordinator_role
        self._is_admitted = self._is_coordinator or self.node.role in router.sink_roles
        self._claim: Claim | None = None
        self._news = self.node.signal()
        router.hold(held=not self._is_admitted)
        router.gradient.on_change(self._notice)
        router.mail.delegating = True
        router.mail.on(Join, self._admit)
        router.mail.on(Welcome, self._enter)

    def run(self) -> Process:
        """A node asks until it is admitted. The coordinator keeps the way to itself fresh."""
        mail, beacons = self._router.mail, self._router.beacons
        paces = 1
        while self._is_coordinator or not self._is_admitted:
            wait = self.node.wait(paces * beacons.pace_s * self.random.uniform(0.5, 1.5))
            if self._news in (yield wait | self._news):
                self._news, paces = self.node.signal(), 1
                if not self._is_coordinator:
                    paces = FIRST_WAIT_PACES  # the coordinator goes first, and joins spread out
                    continue
            if self._is_coordinator:
                mail.open_office()
            elif not self._is_admitted:
                mail.post(Join())
            paces = min(2 * paces, LONGEST_WAIT_PACES)

    def _notice(self) -> None:
        claim = self._router.gradient.claim
        if claim and claim != self._claim and not self._news.triggered:
            self._news.succeed()
        self._claim = claim

    def _admit(self, join: Join, member: int) -> None:
        if member not in self._members:
            self._members.add(member)
            self.node.record(ADMITTED, peer=member)
        self._router.mail.reply(member, Welcome())

    def _enter(self, welcome: Welcome, member: int) -> None:
        self._is_admitted = True
        self._router.hold(held=False)
