"""What every method of `locate` returns."""

from typing import NamedTuple

from protocols.localization.ranging import Floats, PathLoss


class Solution(NamedTuple):
    """`xy` and `sigma_m` are NaN for the unlocalized. An ambiguous node has one mirror point.

    `learned` is the median of the models that the nodes learned, if they did.
    """

    xy: Floats
    sigma_m: Floats
    status: list[str]
    learned: PathLoss | None = None
