"""The pacing that the bundled localizers share: act once a round, and fall silent when done."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, ClassVar, TypeVar

from pydantic import Field

from protocols.localization.ranging import PathLoss
from protocols.localizer import Localizer
from protocols.mac.mac import Mac, check_broadcasts
from sim.messages import Message
from sim.node import Handler, Network, Process, Protocol
from sim.settings import settings
from sim.trace.events.localization import NO_REFERENCES

M = TypeVar("M", bound=Message)
Span = Annotated[float, Field(gt=0, le=1e10)]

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
        path_loss: What the nodes were told of the site.
        promote: Whether nodes without GPS speak too. If not, each relies on anchors alone.
        refresh_s: For nodes that move: how often to localize anew. Make it about the time in which
            they cover half their radio range.
        round_s: By default, 500 times the air that one of the method's broadcasts takes.
    """

    first_complaint = NO_REFERENCES
    usual_bytes: ClassVar[int]
    rounds_per_refresh: ClassVar[int] = 30

    path_loss: PathLoss
    _: KW_ONLY
    promote: bool = True
    refresh_s: Span | None = None
    round_s: Span | None = None

    def check(self, stack: Sequence[Protocol], network: Network) -> None:
        check_broadcasts(self, stack, network)

    def setup(self) -> None:
        self.speaks = self.promote or self.node.is_anchor
        frame_bytes = min(self.usual_bytes, self.node.max_payload_bytes)
        self.period_s = self.round_s or SLOTS * self.node.need(Mac).broadcast_s(frame_bytes)
        self.key = self.random.getrandbits(62)
        self.awake = False
        self.node.on(Ask, self._answer)
        self.begin()

    def run(self) -> Process:
        if self.node.restarted and not self.node.is_anchor:
            for _ in range(ASKS):
                yield self.node.wait(self.period_s * self.random.uniform(0.5, 1.5))
                self.node.send(Ask())

    @property
    def has_work(self) -> bool:
        return self.awake and not self.refresh_s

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

    def listen(self, message_type: type[M], handler: Handler[M]) -> None:
        """`node.on` for messages whose RSSI is used for ranging."""
        errors_m: dict[int, float] = {}

        def noisy(message: M, sender: int, rssi_dbm: int) -> None:
            if sender not in errors_m:
                errors_m[sender] = self.random.gauss(0, self.path_loss.range_noise_m)
            distance_m = abs(self.path_loss.distance_m(rssi_dbm) + errors_m[sender])
            handler(message, sender, float(self.path_loss.rssi_dbm(distance_m)))  # type: ignore[arg-type]

        self.node.on(message_type, noisy if self.path_loss.range_noise_m else handler)

    def _round(self) -> None:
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
