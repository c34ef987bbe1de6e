"""The network's calibration alone, for the methods that would otherwise have to be told it."""

from collections.abc import Callable

from protocols.localization.calibration import Calibration
from protocols.localization.cooperative import Cooperative
from protocols.localization.ranging import PathLoss
from protocols.localizer import Estimate
from sim.trace.events.kinds import Reason


class Surveyor(Cooperative):
    """Runs `Cooperative` until it has learned the channel, and keeps its positions to itself."""

    def start(self, report: Callable[[PathLoss], None]) -> None:
        """Boots it beside the node's stack."""
        self._report = report
        self.install()
        self.setup()
        self.node.start(self.run())

    def believe(self, estimate: Estimate) -> None:
        self.estimate = estimate

    def complain(self, reason: Reason) -> None:
        pass

    def promoted(self) -> None:
        pass

    def calibrated(self, belief: Calibration) -> None:
        super().calibrated(belief)
        self._report(belief.path_loss(self.node.radio.edge_dbm))
