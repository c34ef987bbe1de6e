"""Fields and channels from users' files."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motefield.files.nodes import NodeTable, read_nodes
from motefield.files.rssi import read_links
from sim.radio.channel import Link, LinkTable
from sim.settings import InputError, unknown
from sim.streams import Streams
from sim.world.deployment import SENSOR, Bounds, Deployment, Layout, Uniform, bounds_of
from sim.world.plant import COORDINATOR, GATEWAY, ROLES, SENSING, factory_roles


@dataclass(frozen=True, eq=False)
class Surveyed(Deployment):
    """A file's nodes, numbered by row. `nodes`, `anchors` and `roles` count, as in `Uniform`."""

    table: NodeTable

    @property
    def nodes(self) -> int:
        return len(self.table.names)

    @property
    def anchors(self) -> int:
        return int(self.table.anchors.sum())

    @property
    def roles(self) -> Mapping[str, int]:
        return Counter(role for role in self.table.roles if role and role != SENSOR)

    @property
    def points(self) -> NDArray[np.float64]:
        return self.table.points

    @property
    def bounds(self) -> Bounds:
        return bounds_of(self.points)

    @property
    def names(self) -> list[str]:
        return self.table.names

    @property
    def crs(self) -> str | None:
        return self.table.projection.crs if self.table.projection else None

    def number(self, name: str) -> int:
        if name not in self.names:
            raise unknown(f"node in {self.table.file}", name, self.names[:50])
        return self.names.index(name)

    def with_roles(self, roles: Mapping[int, str]) -> Self:
        """The same field, with other roles for the nodes of these numbers."""
        changed = [roles.get(node, role) for node, role in enumerate(self.table.roles)]
        return dataclasses.replace(self, table=dataclasses.replace(self.table, roles=changed))

    def place(self, streams: Streams) -> Layout:
        roles = [role or SENSOR for role in self.table.roles]
        anchors = self.table.anchors.copy()
        return Layout(self.points.copy(), anchors, roles, self.bounds, self.names, self.crs)


def field_of(
    nodes: int,
    anchors: int,
    side_m: float,
    nodes_file: str | Path | None = None,
    roles: Mapping[str, int] | None = None,
    height_m: float = 0,
) -> Uniform | Surveyed:
    """The nodes of `nodes_file` or, without one, a random field.

    `roles` gives roles to so many nodes, counted from the last. A role that the file gives to
    any node is left to the file, and so is a node that the file gives a role.
    """
    if nodes_file is None:
        return Uniform(nodes, anchors, side_m, roles or {}, height_m)
    return _surveyed(nodes_file, roles or {})


def staffed(nodes_file: str | Path, router_share: float = 1 / 3) -> Surveyed:
    """Gives a file's nodes those of a factory's roles that the file gives to none."""
    field = Surveyed(read_nodes(nodes_file))
    given = [SENSING if role == SENSOR else role for role in field.table.roles]
    for role in given:
        if role and role not in ROLES:
            raise unknown(f"role in {field.table.file}", role, ROLES)
    for role in GATEWAY, COORDINATOR:
        if given.count(role) > 1:
            raise InputError(f"{field.table.file} has several of role {role}; a factory has one.")
    return field.with_roles(
        dict(enumerate(factory_roles(field.points[:, :2], given, router_share)))
    )


def read_testbed(
    nodes_file: str | Path,
    rssi_file: str | Path,
    roles: Mapping[str, int] | None = None,
    *,
    mirror: bool | None = None,
    **effects: Any,
) -> tuple[Surveyed, LinkTable]:
    """A field and its measured links. `effects`, such as `fading_db`, go to the `LinkTable`.

    Args:
        mirror: Whether a direction with no row is taken to be like its reverse. By default it is
            if most links lack theirs, as in the log of a running network.
    """
    field = _surveyed(nodes_file, roles or {})
    links = read_links(rssi_file, field.table, dead=True).select("tx", "rx", "rssi_dbm", "pdr")
    heard = links.drop_nulls("rssi_dbm")
    reverses = heard.rename({"tx": "rx", "rx": "tx"}).join(links, on=["tx", "rx"], how="anti")
    if mirror is None and (mirror := 2 * len(reverses) > len(heard)):
        logging.getLogger("motefield").warning(
            f"{rssi_file}: {len(reverses):,} of {len(heard):,} links have no reverse, so each is "
            "mirrored. If they truly work one way only, set mirror=false."
        )
    if mirror:
        heard = pl.concat([heard, reverses.select(heard.columns)]).sort("tx", "rx")
    return field, LinkTable([Link(*row) for row in heard.iter_rows()], **effects)


def _surveyed(file: str | Path, roles: Mapping[str, int]) -> Surveyed:
    field = Surveyed(read_nodes(file))
    given = field.roles
    wanted = [role for role, count in roles.items() if role not in given for _ in range(count)]
    free = [node for node, role in enumerate(field.table.roles) if role is None]
    if len(wanted) > len(free):
        needs = ", ".join(f"{count} {role}" for role, count in Counter(wanted).items())
        raise InputError(
            f"{file} has {len(free)} nodes without a role, and the scenario needs these: {needs}. "
            "Name them in a column called role."
        )
    return field.with_roles(dict(zip(reversed(free), wanted, strict=False)))
