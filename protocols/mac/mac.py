"""What other protocols ask of any MAC."""

from collections.abc import Sequence

from sim.node import Network, Protocol
from sim.settings import InputError


class Mac(Protocol):
    """Takes a node's messages with `attach_mac`, and gives it theirs with `dispatch`."""

    @property
    def sleep_s(self) -> float:
        """The longest that its radio sleeps. Its broadcasts wake those that sleep no longer."""
        return 0

    def broadcast_s(self, payload_bytes: int) -> float:
        """The air time that one broadcast takes, by which protocols can pace themselves."""
        profile = self.node.radio.profile
        return self.sleep_s + profile.airtime_us(payload_bytes + profile.mac_bytes) / 1e6


def check_broadcasts(speaker: Protocol, stack: Sequence[Protocol], network: Network) -> None:
    """Refuses a protocol whose broadcasts some nodes would sleep through."""
    for own in (protocol for protocol in stack if isinstance(protocol, Mac)):
        for other in network.find_all(Mac):
            if own.sleep_s < other.sleep_s:
                raise InputError(
                    f"{type(speaker).__name__} broadcasts over {type(own).__name__}, which cannot "
                    f"wake the nodes that sleep for {other.sleep_s:g} s under "
                    f"{type(other).__name__}. Give all nodes and UAVs the same MAC."
                )
