"""Things that go wrong, as parts of a scenario."""

import itertools
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from sim.clock import microseconds
from sim.node import Process
from sim.settings import Count, InputError, NonNegative, Positive, Share, frozen
from sim.trace.events.routing import HEAD
from sim.trace.events.world import JAMMING
from sim.world.deployment import Layout
from sim.world.world import Part, World


def _fail(world: World, node: int, at_s: float, restart_after_s: float | None) -> Process:
    yield world.clock.timeout(microseconds(at_s))
    if restart_after_s is not None and world.boards[node].battery.remaining_j():
        world.awaiting_restart.add(node)
    world.kill(node)
    if restart_after_s is not None:
        yield world.clock.timeout(microseconds(restart_after_s))
        world.restart(node)


@frozen
class Kill(Part):
    """The given nodes die at `at_s`, and may restart later with their memory cleared.

    Args:
        nodes: The numbers of the nodes that die.
        at_s: The time of their death.
        restart_after_s: They restart after this long, with their memory cleared; by default never.
    """

    nodes: Sequence[Count]
    at_s: NonNegative
    restart_after_s: NonNegative | None = None

    def run(self, world: World) -> None:
        for node in self.nodes:
            if node >= len(world.layout.points):
                raise InputError(f"Kill: there is no node {node}.")
            world.clock.process(_fail(world, node, self.at_s, self.restart_after_s))


@frozen
class RandomFailures(Part):
    """A share of the nodes die: all at `at_s`, or each at a random time up to `until_s`.

    Args:
        share: The share of the nodes that die.
        at_s: The time of the deaths, or of the earliest.
        until_s: Spreads the deaths evenly up to this time.
        restart_after_s: They restart after this long, with their memory cleared; by default never.
        roles: Limits the victims, and the share, to the nodes of these roles.
    """

    share: Share
    at_s: NonNegative
    until_s: NonNegative | None = None
    restart_after_s: NonNegative | None = None
    roles: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.until_s is not None and self.until_s < self.at_s:
            raise InputError("RandomFailures: until_s is before at_s.")

    def run(self, world: World) -> None:
        roles = world.layout.roles
        exposed = [n for n, role in enumerate(roles) if self.roles is None or role in self.roles]
        twins = [part for part in world.scenario.all_parts if isinstance(part, RandomFailures)]
        random = world.streams.arrays("failures", twins.index(self))
        # Drawn for everyone, so that a larger share adds victims and keeps the first ones.
        victims = random.permutation(len(exposed)).tolist()
        times_s = random.uniform(self.at_s, self.until_s or self.at_s, len(exposed)).tolist()
        for victim in victims[: round(self.share * len(exposed))]:
            failure = _fail(world, exposed[victim], times_s[victim], self.restart_after_s)
            world.clock.process(failure)


@frozen
class KillHead(Part):
    """The head of `cell`, or else a random head, dies at `at_s`. With no head, nobody does.

    Args:
        at_s: The time of the head's death.
        cell: The cell whose head dies; by default any.
        restart_after_s: It restarts after this long; by default never.
    """

    at_s: NonNegative
    cell: Count | None = None
    restart_after_s: NonNegative | None = None

    def run(self, world: World) -> Process:
        heads: dict[int, object] = {}

        def note(node: int | None, columns: dict[str, object]) -> None:
            if node is not None and columns.get("peer") == node:
                heads[node] = columns.get("cell")
            elif node is not None:
                heads.pop(node, None)

        world.trace.watch(HEAD, note)
        return self._strike(world, heads)

    def _strike(self, world: World, heads: dict[int, object]) -> Process:
        yield world.clock.timeout(microseconds(self.at_s))
        alive = [
            node
            for node, cell in sorted(heads.items())
            if world.nodes[node].alive and self.cell in (None, cell)
        ]
        if alive:
            victim = world.streams.scalars("dead head", world.now_us).choice(alive)
            yield from _fail(world, victim, 0, self.restart_after_s)


@frozen
class Jam(Part):
    """Steady interference of `power_dbm` at the nodes that are inside a circle at `from_s`.

    Without a circle it reaches every node.

    Args:
        x: The circle's middle, in metres to the east.
        y: The circle's middle, in metres to the north.
        radius_m: The circle's radius.
        from_s: The start of the interference.
        until_s: The end of the interference; by default the run's.
        power_dbm: Its power at each of those nodes.
        channels: The radio channels that it covers; by default all.
    """

    x: float | None = None
    y: float | None = None
    radius_m: Positive | None = None
    from_s: NonNegative = 0
    until_s: NonNegative | None = None
    power_dbm: float = -50
    channels: Annotated[Sequence[Count], Field(min_length=1)] | None = None

    def __post_init__(self) -> None:
        if self.until_s is not None and self.until_s <= self.from_s:
            raise InputError("Jam: until_s is not after from_s.")
        if (self.x, self.y, self.radius_m).count(None) not in (0, 3):
            raise InputError("Jam: give all of x, y and radius_m, or none to reach every node.")

    def check(self, layout: Layout) -> None:
        if self.radius_m and not layout.has_positions:
            raise InputError("Jam: a circle needs positions, and the nodes have none.")

    def run(self, world: World) -> Process:
        radio = world.scenario.radio
        first, last = radio.first_channel, radio.first_channel + radio.channels - 1
        if any(not first <= channel <= last for channel in self.channels or ()):
            raise InputError(f"Jam: this radio's channels are {first} to {last}.")
        return self._jam(world)

    def _jam(self, world: World) -> Process:
        yield world.clock.timeout(microseconds(self.from_s))
        inside = list(range(len(world.motion)))
        if self.radius_m:
            offsets = world.motion.positions(world.now_us)[:, :2] - np.array([self.x, self.y])
            inside = np.flatnonzero(np.hypot(*offsets.T) <= self.radius_m).tolist()
        self._switch(world, inside, on=True)
        if self.until_s is not None:
            yield world.clock.timeout(microseconds(self.until_s) - world.now_us)
            self._switch(world, inside, on=False)

    def _switch(self, world: World, nodes: list[int], *, on: bool) -> None:
        channels: list[int | None] = [*sorted({*(self.channels or ())})] or [None]
        for node, channel in itertools.product(nodes, channels):
            for changed, dbm in world.medium.jam(node, self.power_dbm, channel, on=on).items():
                world.trace.write(JAMMING, node, dbm, changed)
