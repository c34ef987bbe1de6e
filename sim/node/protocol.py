"""The base of everything that runs on a node."""

import copy
from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from sim.trace.events.kinds import Kind

if TYPE_CHECKING:
    from sim.node.handle import Node, Process

T = TypeVar("T")
P = TypeVar("P", bound="Protocol")


class _OwnStream:
    """Made on first use. `functools.cached_property` would slow every other attribute down."""

    def __get__(self, protocol: "Protocol", _: object = None) -> Random:
        if protocol is None:
            return self
        node, name = protocol.node, type(protocol).__name__
        twins = [id(own) for own in node.protocols if type(own).__name__ == name]
        stream = node.stream(
            name + "'" * (twins.index(id(protocol)) if id(protocol) in twins else 0)
        )
        object.__setattr__(protocol, "random", stream)
        return stream


class Protocol:
    """An entry of a scenario's stack. Each node runs its own deep copy, with `node` set.

    When a node boots, `setup` is called on each of its protocols in stack order, and then each
    `run` starts as a SimPy process. A restarted node gets fresh copies.
    """

    node: "Node"

    def check(self, stack: Sequence["Protocol"], network: "Network") -> None:
        """Raises `InputError`, before the run, if it cannot work in this stack and network."""

    def install(self) -> None:
        """What a base class does before `setup`, so that subclasses need not call it."""

    def setup(self) -> None:
        """Makes this node's state, and registers its handlers."""

    def run(self) -> "Process | None":
        """The protocol's own activity, written as a generator."""
        return None

    random = _OwnStream()
    """A `random.Random` of this protocol on this node, which no other protocol disturbs."""

    def event_kinds(self) -> list[Kind]:
        """The kinds that this class's methods name: a run knows them even if none happens."""
        return [
            value
            for method in vars(type(self)).values()
            for name in getattr(getattr(method, "__code__", None), "co_names", ())
            if isinstance(value := method.__globals__.get(name), Kind)
        ]

    def copy_for(self, node: "Node") -> Self:
        own = object.__new__(type(self))
        state: Any = self.__getstate__() or {}
        memo: dict[int, Any] = {id(self): own}
        for attributes in state if isinstance(state, tuple) else (state,):  # a pair with slots
            for name, value in (attributes or {}).items():
                plain = type(value) in (int, float, str, bool)
                object.__setattr__(own, name, value if plain else copy.deepcopy(value, memo))
        object.__setattr__(own, "node", node)
        return own


class Network:
    """The configuration that every node is shipped with: the roles there are, and their stacks."""

    def __init__(self, stacks: Iterable[tuple[str, Sequence[Protocol]]]) -> None:
        self._stacks = list({(role, id(stack)): (role, stack) for role, stack in stacks}.values())
        self.roles = frozenset(role for role, _ in self._stacks)

    def find_all(self, protocol_type: type[P]) -> list[P]:
        """The entries of that type in any stack. They hold settings, and no node's state."""
        return [own for _, stack in self._stacks for own in stack if isinstance(own, protocol_type)]

    def check(self) -> None:
        for _, stack in self._stacks:
            for protocol in stack:
                protocol.check(stack, self)


class Shared(Generic[T]):
    """A large, read-only setting that nodes are shipped with, and need not each copy."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __deepcopy__(self, memo: object) -> Self:
        return self
