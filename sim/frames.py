"""What travels: messages, the frames that carry them, and application packets."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from sim.trace.events.kinds import Reason

BROADCAST = -1


@dataclass(frozen=True, slots=True)
class Packet:
    """One piece of application data, for the node `to` or else for any sink.

    `id` names it in the trace, and is not on the air.
    """

    id: int
    origin: int
    born_us: int
    size_bytes: int
    content: object = None
    to: int | None = None


class Message:
    """What one protocol says to its peers. Subclass it as a frozen dataclass.

    A subclass gives `size_bytes` (the MAC payload) as a constant, a field or a property. `purpose`
    says whose account its air time goes on: "data", or else a kind of control traffic. A message
    of data holds its packets in its fields, one or several, so that the trace can follow them.
    """

    purpose: ClassVar[str] = "control"

    if TYPE_CHECKING:

        @property
        def size_bytes(self) -> int: ...

    def carried(self) -> Sequence[Packet]:
        """The packets in whose stories this message stands."""
        if self.purpose != "data" and not hasattr(self, "packet") and not hasattr(self, "packets"):
            return ()
        return list({packet.id: packet for packet in _packets_in(self)}.values())


def _packets_in(value: object) -> Iterator[Packet]:
    parts: list[object] = []
    if isinstance(value, Packet):
        yield value
    elif is_dataclass(value) or isinstance(value, Message):
        names = [field.name for field in fields(value)] if is_dataclass(value) else vars(value)
        parts = [getattr(value, name, None) for name in ("packet", *names)]
    elif isinstance(value, Mapping):
        parts = list(value.values())
    elif isinstance(value, Sequence | Set) and not isinstance(value, str | bytes):
        parts = list(value)
    for part in parts:
        yield from _packets_in(part)


@dataclass(slots=True)
class Frame:
    """A message as the MAC sends it. `size_bytes` is the PSDU: payload and MAC overhead.

    An ACK names the purpose of the frame that it answers in `ack_of`, for the accounts.
    """

    source: int
    destination: int
    message: Message
    size_bytes: int
    sequence: int = 0
    attempt: int = 1
    ack_of: str | None = None


class Outcome(NamedTuple):
    """How a send ended: `failure` is None once it was acknowledged, or broadcast."""

    failure: Reason | None
    attempts: int
