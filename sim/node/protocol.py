"""The base of everything that runs on a node."""

import copy
from collections.abc import Sequence
from random import Random
from types import FunctionType
from typing import Any, Generic, Self, TypeVar

from sim.node.handle import Node, Process
from sim.node.network import Network
from sim.trace.events.kinds import Kind

T = TypeVar("T")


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

    node: Node

    def check(self, stack: Sequence["Protocol"], network: Network) -> None:
        """Raises `InputError`, before the run, if it cannot work in this stack and network."""

    @property
    def has_work(self) -> bool:
        """Whether it plans to act soon, so that a silence is not yet the end."""
        return False

    def install(self) -> None:
        """What a base class does before `setup`, so that subclasses need not call it."""

    def setup(self) -> None:
        """Makes this node's state, and registers its handlers."""

    def run(self) -> Process | None:
        """The protocol's own activity, written as a generator."""
        return None

    random = _OwnStream()
    """A `random.Random` of this protocol on this node, which no other protocol disturbs."""

    def event_kinds(self) -> set[Kind]:
        """The kinds declared beside this class: a run knows them even if none happens."""
        members = [member for base in type(self).mro() for member in vars(base).values()]
        modules = {id(m.__globals__): m.__globals__ for m in members if type(m) is FunctionType}
        members += [value for names in modules.values() for value in names.values()]
        return {member for member in members if type(member) is Kind}

    def copy_for(self, node: Node) -> Self:
        own = object.__new__(type(self))
        state: Any = self.__getstate__() or {}
        memo: dict[int, Any] = {id(self): own}
        for attributes in state if isinstance(state, tuple) else (state,):  # a pair with slots
            for name, value in (attributes or {}).items():
                plain = type(value) in (int, float, str, bool)
                object.__setattr__(own, name, value if plain else copy.deepcopy(value, memo))
        object.__setattr__(own, "node", node)
        return own


def boot(node: Node, stack: Sequence[Protocol]) -> None:
    node.power_on()
    node.protocols = own = [protocol.copy_for(node) for protocol in stack]
    for protocol in own:
        protocol.install()
        protocol.setup()
    for protocol in own:
        if process := protocol.run():
            node.start(process)


class Shared(Generic[T]):
    """A large, read-only setting that nodes are shipped with, and need not each copy."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __deepcopy__(self, memo: object) -> Self:
        return self
