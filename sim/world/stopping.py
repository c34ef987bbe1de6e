"""Parts that end a run early."""

from typing import Annotated

from pydantic import Field

from sim.clock import US_PER_S, microseconds
from sim.node import Process
from sim.settings import Positive, frozen
from sim.trace.events.kinds import Kind
from sim.trace.events.world import DIED
from sim.world.world import Part, World


@frozen
class StopWhenQuiet(Part):
    """Ends the run once `quiet_s` have passed with no event of this kind, and no work is left.

    Args:
        kind: The event that shows activity.
        quiet_s: How long it must stay away.
    """

    kind: Kind
    quiet_s: Positive

    def run(self, world: World) -> Process:
        quiet_us = microseconds(self.quiet_s)
        while True:
            left_us = (world.trace.last_us(self.kind) or 0) + quiet_us - world.now_us
            living = (own for node in world.nodes if node.alive for own in node.protocols)
            if left_us <= 0 and not any(protocol.has_work for protocol in living):
                return world.stop()
            yield world.clock.timeout(left_us if left_us > 0 else max(quiet_us, US_PER_S))


@frozen
class StopWhenAllDead(Part):
    """Ends the run when the last node with a battery, or without batteries of all, has died.

    A node that a fault will restart is not dead for good.

    Args:
        round_s: In a run of rounds of this length, the one under way is finished first.
    """

    round_s: Annotated[float, Field(ge=1e-6)] | None = None

    def run(self, world: World) -> None:
        def check(*_: object) -> None:
            metered = world.metered
            if not any(world.nodes[n].alive or n in world.awaiting_restart for n in metered):
                world.facts["planned_s"] = world.scenario.duration_s
                if self.round_s is None:
                    world.stop()
                else:
                    left_us = (-world.now_us - 1) % microseconds(self.round_s)
                    world.clock.call(left_us, world.stop, world.clock)

        world.trace.watch(DIED, check)
