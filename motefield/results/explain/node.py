"""How a node came by its position, head and parent, and where its packets and energy went."""

from collections.abc import Callable, Iterator

import polars as pl

from motefield.results.explain.words import (
    Event,
    Explanation,
    Words,
    capital,
    clock,
    collected,
    count,
    point,
    printable,
    span,
    table,
)
from motefield.results.metrics.positions import assumed_height_m, true_positions, with_errors
from motefield.results.metrics.radio import CONSUMERS, STATES
from motefield.results.record import Record

FIRST_SHOWN, LAST_SHOWN, LINKS_SHOWN = 5, 10, 8

_LIFE = ("died", "restarted")
_POSITION = ("estimate", "promoted", "unlocalized")
_PACKETS = ("generated", "hop", "discarded", "delivered", "dropped", "kept_local")
_HISTORIES = (*_LIFE, *_POSITION, "head", "route")
_TOLD = (*_HISTORIES, *_PACKETS, "placed", "energy", "sent", "gave_up", "duplicate", "also_carried")


def explain_node(run: Record, node: int | str) -> Explanation:
    story = _Story(run, run.node_number(node))
    lines = list(story.introduction())
    for title, section in {
        "Life": story.life,
        "Position": story.position,
        "Head": story.head,
        "Parent": story.parent,
        "Packets": story.packets,
        "Links": story.links,
        "Energy": story.energy,
        "Other events": story.others,
    }.items():
        if body := list(section()):
            lines += ["", title, *body]
    return Explanation("\n".join(lines))


class _Story:
    def __init__(self, run: Record, node: int) -> None:
        self.run = run
        self.node = node
        self.words = Words(run)
        self.placed = self.words.placed.row(node, named=True)
        # A guest, such as a UAV, has no row in the table of nodes.
        self.final = run.nodes.row(node, named=True) if node < len(run.nodes) else {}
        own = run.scan().filter(node=node)
        self.tally = collected(own.group_by("kind", "reason").len()).sort(
            "len", "kind", "reason", descending=[True, False, False]
        )
        history = collected(own.filter(pl.col("kind").is_in(_HISTORIES)))
        self.history = with_errors(run, true_positions(run, history))
        self.frames = collected(
            self._own("sent")
            .group_by("purpose", "peer", "reason")
            .agg(
                pl.col("airtime_us", "rssi_dbm", "receptions").sum(),
                measured=pl.col("rssi_dbm").count(),
                frames=pl.len(),
            )
        )

    def introduction(self) -> Iterator[str]:
        placed = self.placed
        where = f"placed at {self._point(placed)}" if self.run.has_positions else "position unknown"
        yield (
            f"{capital(self.words.node(self.node))}: {printable(placed['role'])}"
            f"{', anchor' * placed['anchor']}, {where}."
        )
        for other in self.words.placed.filter(name=str(self.node))["node"]:
            if other != self.node:
                yield f"The node that your file calls '{self.node}' has the number {other}."

    def life(self) -> Iterator[str]:
        yield from self._history(_LIFE, lambda event: event["kind"] + self.words.cause(event))

    def position(self) -> Iterator[str]:
        def tell(event: Event) -> str:
            if event["kind"] == "estimate":
                rest = self.words.rest(event, "x", "y", "z")
                return f"estimates {self._point(event)}, {event['error_m']:.1f} m off{rest}"
            did = "becomes a reference" if event["kind"] == "promoted" else "has no position"
            return did + self.words.cause(event) + self.words.rest(event, "reason")

        if self.placed["anchor"]:
            yield "  It is an anchor, so it has its position from GPS."
        elif self.final.get("x_est") is not None:
            estimate, truth = self._point(self.final, "_est"), self._point(self.final)
            yield (
                f"  After {count(self._total('estimate'), 'estimate')}, it takes itself to be at "
                f"{estimate}, {self.final['error_m']:.1f} m from the true {truth}."
            )
            if self.final["z_est"] is None and (z := assumed_height_m(self.run)) is not None:
                yield f"  It has no height, so the error takes it to be at z = {z:z.1f} m."
        elif self.final and (self._total(*_POSITION) or self.run.nodes["x_est"].count()):
            yield "  It has no estimate at the end."
        yield from self._history(_POSITION, tell)

    def _point(self, row: Event, suffix: str = "") -> str:
        axes = "xy" if self.run.flat else "xyz"
        return point(*(row[axis + suffix] for axis in axes))

    def head(self) -> Iterator[str]:
        def tell(event: Event) -> str:
            if event["peer"] == self.node:
                return self._change("becomes a head", event)
            head = "no head" if event["peer"] is None else f"{self._peer(event)} as its head"
            return self._change(f"has {head}", event)

        yield from self._history(("head",), tell)

    def parent(self) -> Iterator[str]:
        if self.final.get("parent") is not None:
            parents, path = self.run.nodes["parent"], [self.node]
            while path.count(path[-1]) == 1 and path[-1] < len(parents):
                if (parent := parents[path[-1]]) is None:
                    break
                path.append(parent)
            loop = ", a loop" * (path.count(path[-1]) > 1)
            yield f"  Its route at the end: {' -> '.join(map(str, path))}{loop}."
        yield from self._history(
            ("route",), lambda event: self._change(f"forwards to {self._peer(event)}", event)
        )

    def packets(self) -> Iterator[str]:
        rows = []
        if generated := self._total("generated"):
            fates = collected(
                self.run.scan("delivered", "dropped")
                .filter(peer=self.node)
                .group_by("kind", "reason")
                .agg(pl.len(), first=pl.col("packet").min())
            ).sort("kind", "len", "reason", descending=[False, True, False])
            rows.append((generated, "generated here"))
            for fate in fates.iter_rows(named=True):
                example = f"; the first is packet {fate['first']}" if fate["reason"] else ""
                rows.append((fate["len"], f"  {fate['kind']}{self.words.cause(fate)}{example}"))
            rows.append((local := self._total("kept_local"), "  kept here, at their destination"))
            rows.append((generated - local - int(fates["len"].sum()), "  pending at the end"))
        rows.append((self._total("hop"), "taken from other nodes"))
        rows.append((self._total("delivered"), "delivered here"))
        for lost in self.tally.filter(kind="discarded").iter_rows(named=True):
            rows.append((lost["len"], f"discarded here{self.words.cause(lost)}"))
        yield from table((f"{number:,}", text) for number, text in rows if number)

    def links(self) -> Iterator[str]:
        rows = []
        broadcasts = self.frames.filter(pl.col("peer").is_null())
        if frames := int(broadcasts["frames"].sum()):
            radios = int(broadcasts["receptions"].sum()) / frames
            rows.append((frames, f"broadcast, each decoded by {radios:.1f} radios on average"))
        unicasts = self.frames.drop_nulls("peer").sort(
            pl.col("frames").sum().over("peer"), "peer", "frames", "reason", descending=True
        )
        links = unicasts.partition_by("peer")
        rows += [(int(link["frames"].sum()), self._link(link)) for link in links[:LINKS_SHOWN]]
        rare = links[LINKS_SHOWN:]
        rest = sum(int(link["frames"].sum()) for link in rare)
        rows.append((rest, f"to {count(len(rare), 'other node')}"))
        rows.append((self._total("duplicate"), "received again, because an ACK was lost"))
        for lost in self.tally.filter(kind="gave_up").iter_rows(named=True):
            rows.append((lost["len"], f"given up by the MAC{self.words.cause(lost)}"))
        yield from table((count(number, "frame"), text) for number, text in rows if number)

    def energy(self) -> Iterator[str]:
        records = collected(self._own("energy").filter(t_us=self.run.end_us))
        if records.is_empty():
            return
        spent = records.row(-1, named=True)
        total_j = sum(spent[f"{consumer}_j"] or 0 for consumer in CONSUMERS)

        def row(joules: float, text: str) -> tuple[str, str, str]:
            return f"{joules:.4g} J", f"{joules / total_j if total_j else 0:.1%}", text

        rows = [row(total_j, "in all")]
        for state in STATES:
            rows.append(row(spent[f"{state}_j"], f"{state}, for {span(spent[f'{state}_us'])}"))
            if state == "transmit" and spent["transmit_us"]:
                uses = self.frames.group_by("purpose").agg(pl.col("airtime_us", "frames").sum())
                for purpose, airtime_us, frames in uses.sort(
                    -pl.col("airtime_us"), "purpose"
                ).rows():
                    joules = spent["transmit_j"] * airtime_us / spent["transmit_us"]
                    rows.append(row(joules, f"  {purpose}: {count(frames, 'frame')}"))
        for name in CONSUMERS[len(STATES) :]:
            rows += [row(spent[f"{name}_j"], name.replace("_", "-"))] if spent[f"{name}_j"] else []
        if spent["harvested_j"]:
            rows.append(row(spent["harvested_j"], "was made up by the sun"))
        yield from table(rows)

    def others(self) -> Iterator[str]:
        kinds = self.tally.filter(~pl.col("kind").is_in([*_TOLD, "heard"]))["kind"].unique().sort()
        rows = []
        for kind in kinds:
            last = collected(self._own(kind).select(pl.all().last())).row(0, named=True)
            told = self.words.rest(last | {"kind": kind}, "reason") + self.words.cause(last)
            rows.append((f"{self._total(kind):,}", f"{kind}: {self.words.meaning(kind)}"))
            rows.append(("", f"  the last at {clock(last['t_us'])}{told}"))
        for heard in self.tally.filter(kind="heard").iter_rows(named=True):
            fate = f"lost{self.words.cause(heard)}" if heard["reason"] else "decoded"
            rows.append((f"{heard['len']:,}", f"frames reached it and were {fate}"))
        yield from table(rows)

    def _own(self, kind: str) -> pl.LazyFrame:
        return self.run.scan(kind).filter(node=self.node)

    def _total(self, *kinds: str) -> int:
        return int(self.tally.filter(pl.col("kind").is_in(kinds))["len"].sum())

    def _history(self, kinds: tuple[str, ...], tell: Callable[[Event], str]) -> Iterator[str]:
        """The first and last events of these kinds, and the first of each kind."""
        events = self.history.filter(pl.col("kind").is_in(kinds)).with_row_index("_place")
        place = pl.col("_place")
        shown = events.filter(
            (place < FIRST_SHOWN)
            | (place >= len(events) - LAST_SHOWN)
            | pl.col("kind").is_first_distinct()
        )
        rows, expected = [], 0
        for event in shown.iter_rows(named=True):
            if skipped := event["_place"] - expected:
                rows.append(("...", f"{skipped:,} more, which `trace --node {self.node}` lists"))
            rows.append((clock(event["t_us"]), tell(event)))
            expected = event["_place"] + 1
        yield from table(rows)

    def _peer(self, event: Event) -> str:
        return "nobody" if event["peer"] is None else self.words.node(event["peer"])

    def _change(self, text: str, event: Event) -> str:
        return text + self.words.rest(event, "peer", "reason") + self.words.cause(event)

    def _link(self, link: pl.DataFrame) -> str:
        received = int(link.filter(pl.col("reason").is_null())["frames"].sum())
        text = f"to {self.words.node(link['peer'][0])}: {received:,} received"
        if measured := int(link["measured"].sum()):
            text += f", mean RSSI {float(link['rssi_dbm'].sum()) / measured:.0f} dBm"
        lost = link.drop_nulls("reason").group_by("reason").agg(pl.col("frames").sum())
        causes = lost.sort("frames", "reason", descending=[True, False]).rows()
        return "; ".join([text, *(f"{frames:,} {reason}" for reason, frames in causes)])
