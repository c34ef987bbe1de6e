"""The pacing that the bundled localizers share: act once a round, and fall silent when done."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import Field

from protocols.localization.ranging import Floats, PathLoss
from protocols.localization.solvers import References, obstacle
from protocols.localizer import Localizer
from protocols.mac.mac import Mac, check_broadcasts
from sim.messages import Message
from sim.node import Handler, Network, Process, Protocol
from sim.settings import settings
from sim.trace.events.kinds import Reason
from sim.trace.events.localization import LOCATING, NO_REFERENCES, PROMOTED

M = TypeVar("M", bound=Message)
Span = Annotated[float, Field(gt=0, le=1e10)]
TableRows = Annotated[int, Field(ge=4, le=1000)]

PURPOSE = "localization"
# A round has room for so many broadcasts, so that few collide among dozens of neighbours.
SLOTS = 500
ASKS = 2


@dataclass(frozen=True, slots=True)
class Ask(Message):
    """A restarted node asks its neighbours to say again what they know."""

    purpose = PURPOSE


@settings
class RoundLocalizer(Localizer):
    """Rounds are each node's own, of jittered length; no node waits for another.

    Args:
        path_loss: What the nodes were told of the site. With none, they learn it.
        promote: Whether nodes without GPS speak too. If not, each relies on anchors alone.
        refresh_s: For nodes that move: how often to localize anew. Make it about the time in which
            they cover half their radio range.
        round_s: By default, 500 times the air that one of the method's broadcasts takes.
        cycles_per_operation: What the processor takes for a step of arithmetic. The default
            assumes fixed-point code and a hardware multiplier.
    """

    first_complaint = NO_REFERENCES
    usual_bytes: ClassVar[int]
    rounds_per_refresh: ClassVar[int] = 30

    path_loss: PathLoss | None = None
    _: KW_ONLY
    promote: bool = True
    refresh_s: Span | None = None
    round_s: Span | None = None
    cycles_per_operation: Annotated[float, Field(ge=0, le=1e6)] = 4

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        check_broadcasts(self, stack, network)

    def setup(self) -> None:
        self.speaks = self.promote or self.node.is_anchor
        frame_bytes = min(self.usual_bytes, self.node.max_payload_bytes)
        self.period_s = self.round_s or SLOTS * self.node.need(Mac).broadcast_s(frame_bytes)
        self.key = self.random.getrandbits(62)
        self.awake = self._computing = self._is_overdue = False
        self.node.on(Ask, self._answer)
        self.begin()

    def run(self) -> Process:
        if self.node.restarted and not self.node.is_anchor:
            for _ in range(ASKS):
                yield self.node.wait(self.period_s * self.random.uniform(0.5, 1.5))
                self.node.send(Ask())

    @property
    def has_work(self) -> bool:
        return (self.awake or self._computing) and not self.refresh_s

    def begin(self) -> None:
        """Starts from nothing but the GPS fix, if there is one."""
        raise NotImplementedError

    def act(self) -> bool:
        """One round's work. Returns whether there is more to do."""
        raise NotImplementedError

    def repeat(self) -> None:
        """Plans to say again what a restarted neighbour has missed."""
        raise NotImplementedError

    def begin_each_refresh(self) -> None:
        """Starts anew at each multiple of `refresh_s`, by a clock that all nodes share.

        A slow radio stretches that time to what the method needs to finish.
        """
        if self.refresh_s:
            every_s = max(self.refresh_s, self.rounds_per_refresh * self.period_s)
            self.node.every(every_s, self.begin, first_s=every_s - self.node.now % every_s)

    def wake(self) -> None:
        """Makes sure that `act` is called within a round."""
        if not self.awake:
            self.awake = True
            self.node.after(self.period_s * self.random.random(), self._round)

    def compute(self, operations: int, then: Callable[[], object], idle_s: float = 0) -> None:
        """Charges the processor, and calls `then` when it is done and `idle_s` more have passed.

        A round that is due meanwhile waits for that too.
        """
        cycles, self._computing = operations * self.cycles_per_operation, True

        def done() -> None:
            self._computing = False
            then()
            if self._is_overdue:
                self._is_overdue = False
                self._round()

        self.node.record(LOCATING, cpu_s=cycles / self.node.hardware.processor_hz)
        self.node.compute(cycles, (lambda: self.node.after(idle_s, done)) if idle_s else done)

    def promoted(self) -> None:
        if self.speaks:
            self.node.record(PROMOTED)

    def height_to_tell(self, z: float | None) -> float | None:
        return None if self.node.network.flat else z

    def references(self, points: Floats, ranges_m: Floats, **more: Any) -> References:
        """From rows of x, y and z. A node that knows its own height looks for x and y only."""
        height_m = self.node.altitude_m
        if height_m is None:
            return References(points, ranges_m, **more)
        rise_m = 0.0 if self.node.network.flat else points[:, 2] - height_m
        return References(points[:, :2], ranges_m, rise_m=rise_m, **more)

    def obstacle(self, points: Floats) -> Reason | None:
        """Why references at these rows of x, y and z cannot fix this node's position."""
        return obstacle(points if self.node.altitude_m is None else points[:, :2])

    def listen(self, message_type: type[M], handler: Handler[M]) -> None:
        """`node.on` for messages whose RSSI is used for ranging."""
        loss = self.path_loss
        if not (loss and loss.range_noise_m):
            return self.node.on(message_type, handler)
        errors_m: dict[int, float] = {}

        def noisy(message: M, sender: int, rssi_dbm: int) -> None:
            if sender not in errors_m:
                errors_m[sender] = self.random.gauss(0, loss.range_noise_m)
            distance_m = abs(loss.distance_m(rssi_dbm) + errors_m[sender])
            handler(message, sender, float(loss.rssi_dbm(distance_m)))  # type: ignore[arg-type]

        self.node.on(message_type, noisy)

    def _round(self) -> None:
        if self._computing:
            self._is_overdue = True
            return
        fix = self.gps_estimate()
        if fix and self.estimate and fix[:2] != self.estimate[:2]:
            self.believe(fix)
        self.awake = self.act()
        if self.awake:
            self.node.after(self.period_s * self.random.uniform(0.5, 1.5), self._round)

    def _answer(self, ask: Ask, sender: int, rssi_dbm: int) -> None:
        if self.speaks:
            self.repeat()
            self.wake()
