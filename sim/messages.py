"""What protocols say to each other, and what a frame lets through of it."""

import copy
import dataclasses
import enum
import functools
import numbers
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from sim.encoding import COPIES, OPAQUE, Codec, FrozenMap, fields_codec

T = TypeVar("T")

TYPE_BITS = 8
# A stated size is believed for this many items, or for as many as it has bits.
FREE_ITEMS = 64

# The types of message that have held something mutable, and so are copied for each receiver.
MUTABLE_TYPES: set[type] = set()

_ATOMS = {int, float, bool, str, bytes, type(None)}


@dataclass(frozen=True, slots=True)
class Packet:
    """One piece of application data, for the node `to` or else for any sink.

    `id` names it in the trace, and is not on the air. `born_us` is by its origin's clock.
    """

    id: int
    origin: int
    born_us: int
    size_bytes: int
    content: object = None
    to: int | None = None


class _DeclaredSize:
    """`size_bytes`, where a subclass does not give its own."""

    def __get__(self, message: Any, cls: Any) -> int:
        if message is not None:
            bits = _codec(cls).bits
            return (TYPE_BITS + (bits if isinstance(bits, int) else bits(message)) + 7) // 8
        # A dataclass that is being made asks whether its field `size_bytes` has a default.
        if "__dataclass_fields__" in vars(cls) and "size_bytes" not in cls.__annotations__:
            bits = _codec(cls).bits
            if isinstance(bits, int):
                return (TYPE_BITS + bits + 7) // 8
        raise AttributeError("size_bytes")


class Message:
    """What one protocol says to its peers. Subclass it as a frozen dataclass.

    Its size is a byte for its type, and what the types of its fields take; receivers get the
    values rounded to those types. A subclass can state `size_bytes` instead, and nothing is then
    rounded. `purpose` says whose account its air time goes on: "data", or a kind of control
    traffic. A message of data holds its packets in its fields, so that the trace can follow them.
    """

    __slots__ = ()

    purpose: ClassVar[str] = "control"

    if TYPE_CHECKING:

        @property
        def size_bytes(self) -> int: ...

    else:
        size_bytes = _DeclaredSize()

    def carried(self) -> Sequence[Packet]:
        """The packets in whose stories this message stands."""
        if self.purpose != "data" and not hasattr(self, "packet") and not hasattr(self, "packets"):
            return ()
        found = [getattr(self, "packet", None), *_everything_in(self)]
        return list({part.id: part for part in found if isinstance(part, Packet)}.values())


def sealed(message: T) -> T:
    """The message as a frame carries it: rounded, and beyond the reach of its sender."""
    seal = _sealers.get(type(message)) or _sealer(type(message))
    copies = COPIES.made
    arrives: T = seal(message)
    if COPIES.made != copies:
        MUTABLE_TYPES.add(type(message))
    return arrives


def detached(content: T) -> T:
    """A packet's content, likewise."""
    if isinstance(content, Message):
        return sealed(content)
    return content if _is_immutable(content) else copy.deepcopy(content)


_sealers: dict[type, Callable[[Any], Any]] = {}


def _sealer(cls: type) -> Callable[[Any], Any]:
    if not issubclass(cls, Message):
        raise TypeError(f"A node sends subclasses of Message, not {cls.__name__}")
    below = cls.__mro__[: cls.__mro__.index(Message)]
    is_stated = any("size_bytes" in {*vars(own), *own.__annotations__} for own in below)
    _sealers[cls] = _stated_sealer(cls) if is_stated else _declared_sealer(cls)
    return _sealers[cls]


@functools.cache
def _codec(cls: Any) -> Codec:
    try:
        return fields_codec(cls)
    except TypeError as error:
        raise TypeError(
            f"The message {cls.__name__} must be a dataclass whose fields have types such as U8 "
            f"or Real16, or else state its size_bytes: {error}"
        ) from None


def _declared_sealer(cls: Any) -> Callable[[Any], Any]:
    encode = _codec(cls).encode
    assert encode is not None
    return encode


def _stated_sealer(cls: Any) -> Callable[[Any], Any]:
    if not _is_frozen(cls):
        return _checked_copy
    names = [field.name for field in dataclasses.fields(cls)]

    def seal(message: Message) -> Message:
        for name in names:
            part = getattr(message, name, None)
            if type(part.content if type(part) is Packet else part) not in _ATOMS:
                return _checked_copy(message)
        return message

    return seal


def _checked_copy(message: Message) -> Message:
    parts = _parts(message)
    room = max(8 * message.size_bytes, FREE_ITEMS)
    for count, _ in enumerate(_everything_in(message)):
        if count > room + len(parts):
            raise ValueError(
                f"A {type(message).__name__} message of {message.size_bytes} bytes holds more "
                "items than it has bits. Declare its fields' types, or state its true size"
            )
    if _is_immutable(message):
        return message
    return _copied(message)


def _copied(value: T) -> T:
    COPIES.made += 1
    return copy.deepcopy(value)


def _parts(value: Any) -> Collection[object]:
    """What a container or an object holds directly."""
    if fields := getattr(type(value), "__dataclass_fields__", None):
        return [getattr(value, name) for name in fields if hasattr(value, name)]
    if isinstance(value, np.ndarray):
        return value.ravel()
    if isinstance(value, Mapping):
        return value.values()
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return value
    return vars(value).values() if isinstance(value, Message) and hasattr(value, "__dict__") else ()


def _everything_in(value: object) -> Iterator[object]:
    """Its items at any depth. A packet is one item, whose own size stands for its content."""
    for part in _parts(value):
        inner = () if type(part) in _ATOMS or isinstance(part, Packet) else _parts(part)
        yield from _everything_in(part) if len(inner) else (part,)


def _is_frozen(value: object) -> bool:
    parameters = getattr(value, "__dataclass_params__", None)
    return parameters.frozen if parameters else isinstance(value, tuple | frozenset | FrozenMap)


def _is_immutable(value: object) -> bool:
    if type(value) in _ATOMS or isinstance(value, numbers.Number | np.generic | str | enum.Enum):
        return True
    return _is_frozen(value) and all(map(_is_immutable, _parts(value)))


def _own_packet(packet: Packet) -> Packet:
    content = packet.content
    return packet if content is None or _is_immutable(content) else _copied(packet)


OPAQUE[Packet] = Codec(lambda packet: 8 * packet.size_bytes, _own_packet)
OPAQUE[Message] = Codec(lambda message: 8 * message.size_bytes, sealed)
