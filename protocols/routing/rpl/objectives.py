"""Objective functions: what a link adds to a node's rank."""

from dataclasses import dataclass

from protocols.routing.rpl.messages import INFINITE_RANK

ETX_UNIT = 128  # RFC 6551


@dataclass(frozen=True, slots=True)
class Objective:
    min_hop_rank_increase: int
    max_link_etx: float

    def rank_through(self, parent_rank: int, etx: float) -> int:
        """The rank that a node has under this parent: infinite if it may not take it."""
        if etx > self.max_link_etx:
            return INFINITE_RANK
        return min(parent_rank + self.increase(etx), INFINITE_RANK)

    def dag_rank(self, rank: int) -> int:
        """The whole part of a rank, by which depths are compared."""
        return rank // self.min_hop_rank_increase

    def increase(self, etx: float) -> int:
        raise NotImplementedError

    @property
    def switch_threshold(self) -> int:
        """By how much another parent must lower the rank to be taken at once."""
        raise NotImplementedError


class Mrhof(Objective):
    """RFC 6719 with ETX as its metric, and a parent set of one."""

    MAX_PATH_COST = 32768

    def rank_through(self, parent_rank: int, etx: float) -> int:
        rank = super().rank_through(parent_rank, etx)
        return rank if rank <= self.MAX_PATH_COST else INFINITE_RANK

    def increase(self, etx: float) -> int:
        return max(round(ETX_UNIT * etx), self.min_hop_rank_increase)

    @property
    def switch_threshold(self) -> int:
        return 192


class Of0(Objective):
    """RFC 6552, with RFC 8180's step of rank, 3 ETX - 2, and its threshold of 2.5 steps."""

    MIN_STEP, MAX_STEP = 1, 9

    def increase(self, etx: float) -> int:
        step = min(max(3 * etx - 2, self.MIN_STEP), self.MAX_STEP)
        return round(step * self.min_hop_rank_increase)

    @property
    def switch_threshold(self) -> int:
        return 5 * self.min_hop_rank_increase // 2


OBJECTIVES = {"mrhof": Mrhof, "of0": Of0}
