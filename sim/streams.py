"""Named random streams: each derives from the seed and its own name, and from nothing else."""

import hashlib
import random
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Streams:
    """A run's random streams. Each follows from the seed and its name, and disturbs no other."""

    seed: int

    def key(self, *name: str | int) -> int:
        """A 63-bit key for the counter-based draws of kernels."""
        text = "/".join(map(str, (self.seed, *name)))
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1

    def scalars(self, *name: str | int) -> random.Random:
        return random.Random(self.key(*name))

    def arrays(self, *name: str | int) -> np.random.Generator:
        return np.random.default_rng(self.key(*name))
