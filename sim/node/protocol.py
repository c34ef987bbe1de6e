"""The base of everything that runs on a node."""

import copy
import functools
import random
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from sim.trace.events.kinds import Kind

if TYPE_CHECKING:
    from sim.node.handle import Node, Process

T = TypeVar("T")


class Protocol:
    """An entry of a scenario's stack. Each node runs its own deep copy, with `node` set.

    When a node boots, `setup` is called on each of its protocols in stack order, and then each
    `run` starts as a SimPy process. A restarted node gets fresh copies.
    """

    node: "Node"

    def setup(self) -> None:
        """Makes this node's state, and registers its handlers."""

    def run(self) -> "Process | None":
        """The protocol's own activity, written as a generator."""
        return None

    @functools.cached_property
    def random(self) -> random.Random:
        """A stream of this protocol on this node, which no other protocol disturbs."""
        return self.node.stream(type(self).__name__)

    def event_kinds(self) -> list[Kind]:
        """The kinds that this class's methods name: a run knows them even if none happens."""
        return [
            value
            for method in vars(type(self)).values()
            for name in getattr(getattr(method, "__code__", None), "co_names", ())
            if isinstance(value := method.__globals__.get(name), Kind)
        ]

    def copy_for(self, node: "Node") -> Self:
        own = copy.copy(self)
        for name, value in vars(self).items():
            if not isinstance(value, int | float | str | None):
                setattr(own, name, copy.deepcopy(value))
        own.node = node
        return own


class Shared(Generic[T]):
    """A large, read-only setting that nodes are shipped with, and need not each copy."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __deepcopy__(self, memo: object) -> Self:
        return self
