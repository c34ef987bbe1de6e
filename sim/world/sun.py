"""The sun on the nodes' solar panels."""

import itertools
import math

from sim.clock import US_PER_S
from sim.node import Process
from sim.node.hardware import SUN_STEP_S
from sim.world.world import World


def shine(world: World) -> Process:
    """Every half hour, sets each panel's power, and restarts the nodes that it has recharged."""
    boards = {
        node: board
        for node, board in enumerate(world.boards)
        if board.hardware.solar_w and board.battery.capacity_j < math.inf
    }
    for step in itertools.count() if boards else ():
        for node, board in boards.items():
            battery, hardware = board.battery, board.hardware
            battery.shine(hardware.sunshine_w(step))
            enough_j = hardware.revive_share * battery.capacity_j * (1 - 1e-9)
            if node in world.drained and battery.remaining_j() >= enough_j:
                world.restart(node)
        yield world.clock.timeout(SUN_STEP_S * US_PER_S)
