"""Localization by promotion to reference node."""

from dataclasses import dataclass, field

import numpy as np

from protocols.localization.ranging import Floats, PathLoss, Ranging
from protocols.localization.rounds import PURPOSE, RoundLocalizer, TableRows
from protocols.localization.solvers import (
    LEAST_REFERENCES,
    Solved,
    Solver,
    Swarm,
    spread_operations,
)
from protocols.localization.surveying import Surveyor
from protocols.localizer import Estimate
from sim.messages import Message
from sim.settings import PositiveCount, settings
from sim.trace.events.localization import TOO_FEW_REFERENCES
from sim.wire import U8

USUAL_REFERENCES = 10


@dataclass(frozen=True, slots=True)
class Reference(Message):
    """A node's estimate and, from an anchor, the state of its links."""

    purpose = PURPOSE
    estimate: Estimate
    state: U8 | None


@settings
class Promotion(RoundLocalizer):
    """A node that hears three references solves once, and then beacons as a reference itself.

    After Rajakumar et al. 2017. It waits for a full series of beacons first, to average out
    fading. References that lie on a line are not enough, and a height takes four. With no
    `path_loss`, the network first learns one as `Cooperative` does, at that method's cost.

    Args:
        solver: How ranges become a position.
        ranging: How readings become ranges; by default through `path_loss`.
        beacons: How many beacons a reference sends, one a round.
        table_rows: The most references that a node keeps: the loudest.
    """

    usual_bytes = Reference(Estimate(0, 0), 0).size_bytes

    solver: Solver = field(default_factory=Swarm)
    ranging: Ranging | None = None
    beacons: PositiveCount = 5
    table_rows: TableRows = 64

    def setup(self) -> None:
        self._surveyor = None
        self._model = (self.path_loss, self.ranging or self.path_loss) if self.path_loss else None
        super().setup()
        self.listen(Reference, self._hear)
        self.begin_each_refresh()
        if not self.path_loss:
            shared = "promote", "refresh_s", "round_s", "cycles_per_operation", "table_rows"
            surveyor = Surveyor(**{name: getattr(self, name) for name in shared})
            self._surveyor = surveyor.copy_for(self.node)
            self._surveyor.start(self._learn)

    @property
    def has_work(self) -> bool:
        return super().has_work or bool(self._surveyor and self._surveyor.has_work)

    def begin(self) -> None:
        self._solved = self.node.is_anchor
        self._references: dict[int, Reference] = {}
        self._readings: dict[int, list[float]] = {}
        self._rounds_left = 0
        if self._solved:
            self.repeat()
            self.wake()

    def repeat(self) -> None:
        if self._solved:
            self._rounds_left = self.beacons

    def act(self) -> bool:
        if not self._model:
            return False
        if self._rounds_left:
            self._rounds_left -= 1
            if not self._solved and not self._rounds_left:
                self._start_solving(*self._model)
            elif self._solved and self.estimate:
                x, y, sigma_m, z = self.estimate
                state = self._state(self.estimate, self._model[1]) if self.node.is_anchor else None
                self.node.send(Reference(Estimate(x, y, sigma_m, self.height_to_tell(z)), state))
        return self._rounds_left > 0

    def _learn(self, loss: PathLoss) -> None:
        self._model = loss, self.ranging.on_site(loss) if self.ranging else loss
        self.wake()

    def _hear(self, reference: Reference, sender: int, rssi_dbm: float) -> None:
        # An anchor goes on measuring its links to other anchors, whose lengths it knows.
        if self._solved and (reference.state is None or not self.node.is_anchor):
            return
        readings = self._readings
        if sender in readings:
            self._references[sender] = reference
            readings[sender].append(rssi_dbm)
            del readings[sender][: -self.beacons]
            return
        self._references[sender], readings[sender] = reference, [rssi_dbm]
        if len(readings) > self.table_rows:
            faintest = min(readings, key=lambda node: readings[node][-1])
            del readings[faintest], self._references[faintest]
        if len(readings) < LEAST_REFERENCES + (self.node.altitude_m is None):
            self.complain(TOO_FEW_REFERENCES)
        elif not self._solved and not self._rounds_left:
            self._rounds_left = self.beacons + 1
            self.wake()

    def _known(self) -> Floats:
        """The references' x, y, z and σ."""
        rows = [reference.estimate for reference in self._references.values()]
        table: Floats = np.array(rows, float).reshape(-1, 4)[:, [0, 1, 3, 2]]
        return np.nan_to_num(table)

    def _state(self, own: Estimate, ranging: Ranging) -> int:
        here = own.x, own.y, self.height_to_tell(own.z) or 0
        return ranging.state(
            [readings[-1] for readings in self._readings.values()],
            np.linalg.norm(self._known()[:, :3] - here, axis=1).tolist(),
        )

    def _start_solving(self, loss: PathLoss, ranging: Ranging) -> None:
        """The order in which nodes finish must not depend on the solver, or a slow one would pass
        for an inaccurate one. So a node with few references, whose solve is short and poor, waits
        as long as a usual one takes. References that are heard meanwhile count too.
        """
        heard, senders = self._references, set(self._references)
        if not (first := self._solve(loss, ranging)):
            return
        count = len(senders)
        usual, own = (self._work(n) for n in (max(count, USUAL_REFERENCES), count))
        cycles = first.operations * self.cycles_per_operation * (usual / own - 1)

        def finish() -> None:
            has_news = self._references is heard and heard.keys() != senders
            self._conclude(((has_news and self._solve(loss, ranging)) or first).estimate)

        self.compute(first.operations, finish, cycles / self.node.hardware.processor_hz)

    def _work(self, references: int) -> int:
        some = self.references(np.zeros((references, 3)), np.ones(references))
        return self.solver.operations(some) + spread_operations(some)

    def _solve(self, loss: PathLoss, ranging: Ranging) -> Solved | None:
        known = self._known()
        if reason := self.obstacle(known[:, :3]):
            self.complain(reason)
            return None
        states = [reference.state or 0 for reference in self._references.values()]
        ranges_m = ranging.ranges_m(list(self._readings), list(self._readings.values()), states)
        if not (np.isfinite(ranges_m) & np.greater_equal(ranges_m, 0)).all():
            raise ValueError(f"the ranging {type(ranging).__name__} gave {ranges_m} m")
        spreads = {"log_sigma": loss.log_sigma(ranges_m), "sigma_m": known[:, 3]}
        references = self.references(known[:, :3], ranges_m, **spreads)
        estimate, operations = self.solver.solve(references, self.key)
        return Solved(estimate, operations + ranging.operations(list(self._readings.values())))

    def _conclude(self, estimate: Estimate) -> None:
        self.believe(estimate)
        self._solved = True
        self.promoted()
        self._rounds_left = self.beacons if self.speaks else 0
        self.wake()
