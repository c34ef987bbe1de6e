"""Control messages over many hops: up the gradient to an office, and back the way they came."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from protocols.neighbours import Beacons, Neighbour
from protocols.routing.gradient import MAX_HOPS, Gradient
from sim.frames import Message, Outcome
from sim.node import Node

M = TypeVar("M", bound=Message)

LETTER_BYTES = 4  # type and flags 1, member 2, hops 1
TRIES = 4
GATHER_PAUSES = 4


class Letter(NamedTuple):
    """From a `member` to the office, or back if it is a reply. It first rises to the head."""

    member: int
    body: Message
    is_reply: bool
    rising: bool = True
    hops: int = 0


@dataclass(frozen=True, slots=True)
class Bag(Message):
    """The letters for one next hop."""

    purpose = "routing"
    letters: tuple[Letter, ...]

    @property
    def size_bytes(self) -> int:
        return 1 + sum(LETTER_BYTES + letter.body.size_bytes for letter in self.letters)


@dataclass(frozen=True, slots=True)
class OfficeHere(Message):
    size_bytes = 0


class Mail:
    """The office is the head, unless the head is `delegating`: then it is whoever `open_office`s.

    Relays remember where each member's letters came from, as in RPL's storing mode. A letter can
    be lost or come twice, so a sender repeats it until it has a reply.
    """

    def __init__(self, node: Node, gradient: Gradient) -> None:
        self._node = node
        self.delegating = False
        self._gradient = gradient
        self._beacons = node.need(Beacons)
        self._office: int | None = None
        self._below: dict[int, int] = {}
        self._waiting: dict[tuple[int, type], Letter] = {}
        self._busy = False
        self._handlers: dict[type, Callable[[Any, int], None]] = {}
        node.on(Bag, self._receive)

    def on(self, body_type: type[M], handler: Callable[[M, int], None]) -> None:
        """Calls `handler(body, member)` for each letter of this type that ends here."""
        self._handlers[body_type] = handler

    def post(self, body: Message) -> None:
        self._sort(Letter(self._node.id, body, is_reply=False))

    def reply(self, member: int, body: Message) -> None:
        self._sort(Letter(member, body, is_reply=True))

    def open_office(self) -> None:
        self._office = self._node.id
        self.post(OfficeHere())

    def _receive(self, bag: Bag, sender: int, rssi_dbm: int) -> None:
        for member, body, is_reply, rising, hops in bag.letters:
            if rising and not is_reply:
                self._below[member] = sender
                if isinstance(body, OfficeHere):
                    self._office = member
            if hops < MAX_HOPS:
                self._sort(Letter(member, body, is_reply, rising, hops + 1))

    def _sort(self, letter: Letter) -> None:
        if letter.rising and self._gradient.is_head:
            if isinstance(letter.body, OfficeHere):
                return
            letter = letter._replace(rising=False)
        if not letter.rising and self._addressee(letter) == self._node.id:
            if handler := self._handlers.get(type(letter.body)):
                handler(letter.body, letter.member)
            return
        self._waiting[letter.member, type(letter.body)] = letter
        if not self._busy:
            self._busy = True
            self._node.after(GATHER_PAUSES * self._beacons.pause_s(), self._flush)

    def _addressee(self, letter: Letter) -> int | None:
        if letter.is_reply:
            return letter.member
        return self._node.id if self._gradient.is_head and not self.delegating else self._office

    def _next_hop(self, letter: Letter) -> Neighbour | None:
        if letter.rising:
            return self._gradient.parent
        addressee = self._addressee(letter)
        if addressee not in self._below:
            return None
        return self._beacons.neighbour(self._below[addressee])

    def _flush(self) -> None:
        """Sends one bag to the oldest letter's next hop. A letter with no next hop is lost."""
        hop: Neighbour | None = None
        letters: list[Letter] = []
        room = self._node.max_payload_bytes - 1
        for key, letter in list(self._waiting.items()):
            onward = self._next_hop(letter)
            if onward and hop in (None, onward):
                room -= LETTER_BYTES + letter.body.size_bytes
                if room < 0 and letters:
                    break
                hop = onward
                letters.append(letter)
            elif onward:
                continue
            del self._waiting[key]
        if hop:
            self._send(Bag(tuple(letters)), hop, TRIES)
        else:
            self._busy = False

    def _send(self, bag: Bag, hop: Neighbour, tries: int) -> None:
        def done(outcome: Outcome) -> None:
            if outcome.failure and tries > 1:
                onward = self._next_hop(bag.letters[0]) or hop
                self._node.after(
                    self._beacons.pause_s(), lambda: self._send(bag, onward, tries - 1)
                )
            else:
                self._flush()

        self._beacons.send(bag, hop, done)
