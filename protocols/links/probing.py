"""Unicasts that teach the estimator, and probes of neighbours that may be gone."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from protocols.links.estimator import Neighbour
from protocols.mac.mac import Mac
from sim.frames import Outcome
from sim.messages import Message
from sim.node import Node
from sim.trace.events.routing import LINK_LOST

FRESH_PACES = 5


@dataclass(frozen=True, slots=True)
class Probe(Message):
    """Asks for nothing but the MAC's acknowledgement."""

    purpose = "routing"


class Prober:
    """`changed` is called when a neighbour's ETX changes, or doubt about it ends."""

    def __init__(
        self, node: Node, random: Random, pace_s: float, changed: Callable[[Neighbour], None]
    ) -> None:
        self._node = node
        self._mac = node.need(Mac)
        self._random = random
        self._pace_s = pace_s
        self._changed = changed
        self._watched: dict[object, Neighbour] = {}
        # For each watcher: the last signs of its neighbour's life, and since when they stand.
        self._signs: dict[object, tuple[object, float]] = {}

    def send(
        self, message: Message, to: Neighbour, done: Callable[[Outcome], None] | None = None
    ) -> None:
        """`node.send` that learns from the outcome, and probes a neighbour that did not answer."""
        self._node.send(message, to.id, partial(self._learn, message, to, done))

    def _learn(
        self,
        message: Message,
        to: Neighbour,
        done: Callable[[Outcome], None] | None,
        outcome: Outcome,
    ) -> None:
        now_us, (failure, attempts) = self._node.now_us, outcome
        doubted, crowded = to.in_doubt, self._mac.is_crowded
        if attempts:
            to.count_frames(attempts, acknowledged=not failure, now_us=now_us, crowded=crowded)
        changed = to.update_etx(now_us)
        if changed and to.etx == math.inf:
            self._node.record(LINK_LOST, peer=to.id)
        to.in_doubt = to.misses > 0 and to.etx < math.inf and not crowded
        if to.in_doubt and (not doubted or type(message) is Probe):
            self._plan_probe(to)
        if changed or (doubted and not to.in_doubt):
            self._changed(to)
        if done:
            done(outcome)

    def verify(self, neighbour: Neighbour) -> None:
        """Probes a neighbour, unless it has just been heard."""
        silence_s = (self._node.now_us - neighbour.heard_us) / 1e6
        if not neighbour.in_doubt and silence_s > FRESH_PACES * self._pace_s:
            neighbour.in_doubt = True
            self._plan_probe(neighbour)

    def watch(self, watcher: object, neighbour: Neighbour | None) -> None:
        """Names a watcher's one neighbour to verify whenever its beacons stay away."""
        if neighbour:
            self._watched[watcher] = neighbour
        else:
            self._watched.pop(watcher, None)

    def verify_silent(self, silence_s: float) -> None:
        for watcher, neighbour in self._watched.items():
            signs = neighbour.signs_of_life
            last, since_s = self._signs.get(watcher, (None, 0.0))
            if signs != last:
                self._signs[watcher] = signs, self._node.now
            elif self._node.now - since_s > silence_s:
                self.verify(neighbour)

    def pause_s(self) -> float:
        """A random wait in which the frames that spoiled one attempt can clear."""
        return self._pace_s * self._random.uniform(0.01, 0.1)

    def _plan_probe(self, neighbour: Neighbour) -> None:
        def probe() -> None:
            if neighbour.in_doubt:
                self.send(Probe(), neighbour)

        self._node.after(self.pause_s(), probe)
