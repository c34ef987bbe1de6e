"""Parts that watch what is left of a network."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sim.clock import microseconds
from sim.node import Process
from sim.settings import NonNegative, frozen
from sim.trace.events.world import DIED
from sim.world.part import Part
from sim.world.world import World


@frozen
class Reachability(Part):
    """A yardstick: the nodes that, just after `at_s`, are dead or truly cut off from every sink.

    A link counts if half of its lone frames decode in both directions. A node that moves counts
    as connected, and as no relay. The finding is `run.world["reachability"]`.
    """

    at_s: NonNegative
    sink_roles: Sequence[str] = ("sink", "gateway")
    leaf_roles: Sequence[str] = ("sensing",)

    def run(self, world: World) -> Process:
        yield world.clock.timeout(microseconds(self.at_s) + 1)
        count = len(world.roles)
        alive = np.array([node.alive for node in world.nodes])
        relays = alive & ~np.isin(world.roles, self.leaf_roles)
        pairs, rssi_dbm = world.medium.links.mean_rssi()
        senders, receivers = pairs[rssi_dbm >= world.scenario.radio.edge_dbm].T
        heard = csr_array((np.ones(len(senders)), (senders, receivers)), shape=(count, count))
        links = heard.multiply(heard.T).tocsr()
        _, islands = connected_components(links[relays][:, relays], directed=False)
        served = np.zeros(count)
        served[relays] = np.isin(islands, islands[np.isin(world.roles, self.sink_roles)[relays]])
        connected = alive & ((served + links @ served > 0) | (world.motion.top_speeds > 0))
        cut_off = np.flatnonzero(~connected).tolist()
        world.facts["reachability"] = {"at_s": self.at_s, "cut_off": cut_off}


@frozen
class StopWhenAllDead(Part):
    """Ends the run when the last node of the field has died."""

    def run(self, world: World) -> None:
        def check(*_: object) -> None:
            if not any(node.alive for node in world.nodes[: len(world.layout.points)]):
                world.stop()

        world.trace.watch(DIED, check)
