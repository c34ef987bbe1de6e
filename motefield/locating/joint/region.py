"""Kernels for `joint`'s prior of where nodes are: uniform in a box, or mounted along a frame.

The frame is the anchors' bounding box. The box's walls move; the prior of each is its gap to the
frame, to the power −`grip`. With a grip of 0 they stand still. `mounted` is how much denser
than elsewhere nodes are on the frame, and `band` how far from it they stray.
"""

import math

import numpy as np

from motefield.locating.joint.likelihood import Array, Record, X, Y
from sim.kernels import kernel

# `box` and `frame` have the least x and y, then the greatest.
REGION = np.dtype(
    [("box", "f8", (2, 2)), ("frame", "f8", (2, 2))]
    + [(name, "f8") for name in ("size", "grip", "mounted", "band")]
)
WALL_SLACK = 0.01  # as a share of the field's size


@kernel()
def mounting(region: Record, x: float, y: float) -> tuple[float, float, float]:
    """The odds that a node here is mounted on the frame, and the step in x and y to the frame."""
    frame = region.frame
    to_x = (frame[0, X] if 2 * x < frame[0, X] + frame[1, X] else frame[1, X]) - x
    to_y = (frame[0, Y] if 2 * y < frame[0, Y] + frame[1, Y] else frame[1, Y]) - y
    within_x, within_y = frame[0, X] < x < frame[1, X], frame[0, Y] < y < frame[1, Y]
    if within_x and (not within_y or abs(to_y) < abs(to_x)):
        to_x = 0.0
    elif within_y:
        to_y = 0.0
    return region.mounted * math.exp(-(to_x**2 + to_y**2) / (2 * region.band**2)), to_x, to_y


@kernel()
def resample_mounted(
    random: np.random.Generator, state: Array, nodes: Array, regions: Array
) -> None:
    """A Gibbs step for which nodes are mounted, and one for their share."""
    region, mounted = regions[0], 0
    for node in nodes:
        odds = mounting(region, state[node, X], state[node, Y])[0]
        mounted += random.random() < odds / (1 + odds)
    box, frame = region.box, region.frame
    area = (box[1, X] - box[0, X]) * (box[1, Y] - box[0, Y])
    perimeter = 2 * (frame[1, X] - frame[0, X] + frame[1, Y] - frame[0, Y])
    odds = random.standard_gamma(mounted + 1) / random.standard_gamma(len(nodes) - mounted + 1)
    region.mounted = odds * area / (perimeter * region.band * math.sqrt(math.pi / 2))


@kernel()
def move_walls(random: np.random.Generator, state: Array, spread: Array, region: Record) -> None:
    """Metropolis steps for the box around the nodes that are free to move."""
    box, frame, size = region.box, region.frame, region.size
    for axis in X, Y:
        low, high, count = math.inf, -math.inf, 0
        for node in range(len(state) - 1):
            if spread[node, axis]:
                low, high = min(low, state[node, axis]), max(high, state[node, axis])
                count += 1
        for side in 0, 1, 0, 1:
            outward = random.standard_normal() * 2 * size / count
            wall = box[side, axis] + outward * (2 * side - 1)
            if wall < low if side == 0 else high < wall:
                width = box[1, axis] - box[0, axis] + size / count
                gap = abs(box[side, axis] - frame[side, axis]) / size + WALL_SLACK
                new_gap = abs(wall - frame[side, axis]) / size + WALL_SLACK
                log_odds = region.grip * math.log(gap / new_gap) - outward / size
                if math.log(random.random()) < log_odds - count * math.log1p(outward / width):
                    box[side, axis] = wall
