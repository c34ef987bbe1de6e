"""What travels: messages, the frames that carry them, and application packets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from sim.trace.events.kinds import Reason

BROADCAST = -1


@dataclass(frozen=True, slots=True)
class Packet:
    """One piece of application data. `id` names it in the trace, and is not on the air."""

    id: int
    origin: int
    born_us: int
    size_bytes: int
    content: object = None


class Message:
    """What one protocol says to its peers. Subclass it as a frozen dataclass.

    A subclass gives `size_bytes` (the MAC payload) as a constant, a field or a property. `purpose`
    says whose account its air time goes on: "data", or else a kind of control traffic. A message
    that carries application data names it in `packet`, so that the trace can follow it.
    """

    purpose: ClassVar[str] = "control"

    if TYPE_CHECKING:

        @property
        def size_bytes(self) -> int: ...

    def carried(self) -> Packet | None:
        """The packet that this frame is traced under: the field `packet`, if there is one."""
        return getattr(self, "packet", None)


@dataclass(slots=True)
class Frame:
    """A message as the MAC sends it. `size_bytes` is the PSDU: payload and MAC overhead."""

    source: int
    destination: int
    message: Message
    size_bytes: int
    sequence: int = 0
    attempt: int = 1


class Outcome(NamedTuple):
    """How a send ended: `failure` is None once it was acknowledged, or broadcast."""

    failure: Reason | None
    attempts: int
