"""A yardstick of what is left of a network."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sim.clock import microseconds
from sim.node import Process
from sim.settings import NonNegative, frozen
from sim.world.world import Part, World


@frozen
class Reachability(Part):
    """A yardstick: the nodes that, just after `at_s`, are dead or truly cut off from every sink.

    A link counts if half of its lone frames decode in both directions, where the nodes are at
    that time. The finding is `run.world["reachability"]`.

    Args:
        at_s: The time of the finding.
        sink_roles: The roles that count as sinks.
        leaf_roles: The roles that forward for nobody.
    """

    at_s: NonNegative
    sink_roles: Sequence[str] = ("sink", "gateway")
    leaf_roles: Sequence[str] = ("sensing",)

    def run(self, world: World) -> Process:
        yield world.clock.timeout(microseconds(self.at_s) + 1)
        count = len(world.roles)
        alive = np.array([node.alive for node in world.nodes])
        relays = alive & ~np.isin(world.roles, self.leaf_roles)
        senders, receivers = world.medium.links.usable(world.now_us)[0].T
        heard = csr_array((np.ones(len(senders)), (senders, receivers)), shape=(count, count))
        links = heard.multiply(heard.T).tocsr()
        _, islands = connected_components(links[relays][:, relays], directed=False)
        served = np.zeros(count)
        served[relays] = np.isin(islands, islands[np.isin(world.roles, self.sink_roles)[relays]])
        connected = alive & (served + links @ served > 0)
        cut_off = np.flatnonzero(~connected[: len(world.layout.points)]).tolist()
        world.facts["reachability"] = {"at_s": self.at_s, "cut_off": cut_off}
