"""The handle through which protocols reach the world. It offers only what a real node has."""

import random
from collections.abc import Callable, Generator, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar, cast

import simpy

from sim.clock import US_PER_S, microseconds
from sim.frames import BROADCAST, Outcome
from sim.messages import Message, Packet, sealed
from sim.node.devices import Flight, Packets, Stimulus
from sim.node.hardware import Hardware
from sim.node.host import Host
from sim.node.network import Network
from sim.node.readings import Readings
from sim.node.timer import Timer
from sim.radio.medium import ignore
from sim.settings import InputError
from sim.trace.events.kinds import Kind

M = TypeVar("M", bound=Message)
T = TypeVar("T")

Process = Generator[simpy.Event, Any, None]
Handler = Callable[[M, int, int], None]
Submit = Callable[[Message, int, Callable[[Outcome], None] | None], None]


class Node:
    """One node from a boot until its death. Times are its own clock's, in seconds unless `_us`."""

    __slots__ = (
        *("_board", "_boots", "_clock", "_handlers", "_processes", "_readings", "_sensing"),
        *("_submit", "_world", "alive", "id", "is_anchor", "packets", "protocols", "radio", "role"),
    )

    def __init__(self, world: Host, node: int, boots: int) -> None:
        self.id = node
        self.role = world.roles[node]
        self.is_anchor = world.has_gps[node]
        self.alive = True
        self._board = board = world.boards[node]
        self.radio = board.radio
        self.packets = Packets(node, world.ledger, board.clock)
        self.protocols: list[Any] = []
        self._handlers = world.medium.handlers
        self._world = world
        self._clock = board.clock
        self._boots = boots
        self._processes: dict[simpy.Event, Process] = {}
        self._sensing: tuple[Callable[[Stimulus], None], ...] = ()
        self._readings: tuple[Readings, ...] = ()
        self._submit: Submit = _no_mac

    # Time

    @property
    def now(self) -> float:
        return self._clock.now_us / US_PER_S

    now_us = cast(int, property(attrgetter("_clock.now_us")))  # spares MACs a Python call

    def wait(self, seconds: float) -> simpy.Event:
        """An event for a process to yield."""
        return self._clock.timeout(microseconds(seconds))

    def wait_us(self, delay_us: int) -> simpy.Event:
        if type(delay_us) is not int or delay_us < 0:
            raise ValueError(f"wait_us takes whole microseconds from 0 up, not {delay_us!r}")
        return self._clock.timeout(delay_us)

    def signal(self) -> simpy.Event:
        """An event that a process yields, and that a handler ends with `succeed()`."""
        return self._world.clock.event()

    def after(self, seconds: float, action: Callable[[], object]) -> Timer:
        return Timer(self._clock, self, action, microseconds(seconds), 0)

    def after_us(self, delay_us: int, action: Callable[[], object]) -> None:
        """The cheapest timer: it cannot be cancelled."""
        if type(delay_us) is not int or delay_us < 0:
            raise ValueError(f"after_us takes whole microseconds from 0 up, not {delay_us!r}")
        self._clock.call(delay_us, action, self)

    def every(
        self, period_s: float, action: Callable[[], object], *, first_s: float | None = None
    ) -> Timer:
        """Calls `action` once a period, first after `first_s` (by default, one period)."""
        if microseconds(period_s) < 1:
            raise ValueError(f"A period must be at least 1 µs, but is {period_s} s")
        delay_us = microseconds(period_s if first_s is None else first_s)
        return Timer(self._clock, self, action, delay_us, period_s * US_PER_S)

    def start(self, process: Process) -> simpy.Event:
        """Runs a generator as a SimPy process, which ends when the node dies."""
        running = self._world.clock.process(process)
        self._processes[running] = process
        running.callbacks.append(self._processes.pop)  # type: ignore[arg-type]
        return running

    def compute(self, cycles: float, then: Callable[[], object] | None = None) -> simpy.Event:
        """Charges the processor's time and energy. Yield the event, or give `then`, to wait."""
        if not 0 <= cycles < 1e18:
            raise ValueError(f"A computation takes from 0 cycles up, not {cycles}")
        finished = self.signal()

        def done() -> None:
            finished.succeed()
            if then:
                then()

        self._board.compute(cycles, done, self)
        return finished

    # Messages

    @property
    def arrival_us(self) -> int:
        """For a handler: when the frame that it is handling began to arrive."""
        return self._clock.reading_at(self._world.medium.arrivals_us[self.id])

    @property
    def max_payload_bytes(self) -> int:
        return self.radio.profile.max_payload_bytes

    def on(self, message_type: type[M], handler: Handler[M]) -> None:
        """Calls `handler(message, sender, rssi_dbm)` for each message of exactly this type."""
        earlier = self._handlers[message_type][self.id]

        def both(message: M, sender: int, rssi_dbm: int) -> None:
            earlier(message, sender, rssi_dbm)
            handler(message, sender, rssi_dbm)

        self._handlers[message_type][self.id] = handler if earlier is ignore else both

    def send(
        self, message: Message, to: int = BROADCAST, done: Callable[[Outcome], None] | None = None
    ) -> None:
        """Queues a message at the MAC: acknowledged if it is to one node. `done` comes later."""
        self._submit(sealed(message), to, done)

    def exchange(self, message: Message, to: int = BROADCAST) -> simpy.Event:
        """`send` for processes: `outcome = yield node.exchange(message, to)`."""
        finished = self.signal()
        self._submit(sealed(message), to, finished.succeed)  # type: ignore[arg-type]
        return finished

    def split(
        self, items: Sequence[T], item_bytes: int, header_bytes: int
    ) -> Iterator[Sequence[T]]:
        """Cuts a list into runs that each fit one frame."""
        room = (self.max_payload_bytes - header_bytes) // item_bytes
        if room < 1:
            raise InputError(f"{header_bytes + item_bytes} bytes do not fit this radio's frames.")
        return (items[start : start + room] for start in range(0, len(items), room))

    def attach_mac(self, submit: Submit) -> None:
        """For a MAC: `send` will call `submit`, and the MAC is to `dispatch` what arrives."""
        if self._submit is not _no_mac:
            raise InputError("A stack can hold only one MAC.")
        self._submit = submit

    def dispatch(self, message: Message, sender: int, rssi_dbm: int) -> None:
        """For a MAC: passes a message up to this node's handlers."""
        self._handlers[type(message)][self.id](message, sender, rssi_dbm)

    # Devices

    @property
    def restarted(self) -> bool:
        return self._boots > 0

    @property
    def gps(self) -> tuple[float, float] | None:
        """The present fix of an anchor or a UAV. Other nodes have no receiver."""
        return self._world.fix(self.id) if self.is_anchor else None

    @property
    def altitude_m(self) -> float | None:
        """Its z, if it can know that: in a flat field, or from an altimeter, or else from GPS."""
        return self._world.known_height_m(self.id)

    @property
    def battery_j(self) -> float:
        """The energy left; infinite on mains power."""
        return self._board.battery.remaining_j()

    @property
    def hardware(self) -> Hardware:
        """Its data sheet, which gives the tolerances of its clock and GPS, and not their errors."""
        return self._board.hardware

    @property
    def flight(self) -> Flight:
        if self.id not in self._world.flights:
            raise InputError(f"Node {self.id} cannot fly: its role is {self.role}.")
        return self._world.flights[self.id]

    def on_sensed(self, handler: Callable[[Stimulus], None]) -> None:
        self._sensing += (handler,)

    def take_readings(
        self, gaps_s: Iterator[float], size_bytes: int, consumer: Callable[[Packet], None]
    ) -> None:
        """Gives `consumer` a new packet after each gap.

        The gaps are drawn on after the node's death, to count the readings that it misses.
        """
        ledger = self._world.ledger
        self._readings += (Readings(self._clock, ledger, self.id, gaps_s, size_bytes, consumer),)

    def stream(self, name: str) -> random.Random:
        """The start of this node's random stream of that name. Keep it, and draw from it."""
        return self._world.streams.scalars("node", self.id, self._boots, name)

    def record(self, kind: Kind, /, **columns: object) -> None:
        self._world.trace.record(kind, self.id, **columns)

    # The other protocols, of this node and of the network

    @property
    def network(self) -> Network:
        return self._world.network

    def find(self, protocol_type: type[T]) -> T | None:
        return next((own for own in self.protocols if isinstance(own, protocol_type)), None)

    def need(self, protocol_type: type[T]) -> T:
        found = self.find(protocol_type)
        if found is None:
            raise InputError(
                f"The stack of the {self.role} nodes needs a {protocol_type.__name__}."
            )
        return found

    # For the world

    def power_on(self) -> None:
        self._board.power_on()

    def sense(self, event: int) -> None:
        for handler in self._sensing:
            if self.alive:
                handler(Stimulus(event))
            else:
                self._world.ledger.miss(self.id, event)

    def halt(self) -> None:
        for process in self._processes.values():
            process.close()
        for handlers in self._handlers.values():
            handlers[self.id] = ignore
        for readings in self._readings:
            readings.consumer = None
        self.alive = False
        self._board.power_off()

    def retire(self) -> None:
        """A new handle takes over, with readings of its own."""
        for readings in self._readings:
            readings.alive = False


def _no_mac(*_: object) -> None:
    raise InputError("A protocol sent a message, but the stack has no MAC, such as Csma().")
