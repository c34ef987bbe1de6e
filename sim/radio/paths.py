"""What a channel is told of the ways from one sender to its receivers."""

import numpy as np
from numpy.typing import NDArray

from sim.radio.profiles import Floats, RadioProfile
from sim.streams import Streams


class Paths:
    """`from_m` and `to_m` have a row of x, y and z for each of the `receivers`.

    `streams` are the run's, for a loss that is drawn at random: the same name gives the same
    draws at every call. It notes what a channel reads, so that a loss is kept for as long as it
    must hold.
    """

    def __init__(
        self,
        sender: int,
        receivers: NDArray[np.int32],
        ends_m: tuple[Floats, Floats],
        radio: RadioProfile,
        channel: int,
        t_s: float,
        streams: Streams,
    ) -> None:
        self.sender = sender
        self.receivers = receivers
        self.from_m, self.to_m = ends_m[0].repeat(len(receivers), axis=0), ends_m[1]
        self.streams = streams
        self.read_channel = self.read_time = False
        self._radio = radio
        self._channel = channel
        self._t_s = t_s

    @property
    def distance_m(self) -> Floats:
        return np.asarray(np.linalg.norm(self.to_m - self.from_m, axis=1))

    @property
    def channel(self) -> int:
        """The number of the channel that the frame is sent on."""
        self.read_channel = True
        return self._channel

    @property
    def frequency_hz(self) -> float:
        return self._radio.centre_hz(self.channel)

    @property
    def t_s(self) -> float:
        """The true time."""
        self.read_time = True
        return self._t_s
