"""The rows that the medium's kernel writes about frames, and their way into the trace."""

import itertools
from collections import defaultdict

import numpy as np
import polars as pl

from sim.frames import CellAddress
from sim.messages import Message
from sim.radio import reception
from sim.radio.propagation import Records
from sim.trace.events import radio as events
from sim.trace.events.kinds import Kind
from sim.trace.writer import EVENTS_PER_PART, TraceWriter

_REASONS = {
    reception.RECEIVED: None,
    reception.WEAK: events.TOO_WEAK,
    reception.COLLIDED: events.COLLISION,
    reception.BUSY: events.RECEIVER_BUSY,
    reception.SENDING: events.RECEIVER_SENDING,
    reception.SLEPT: events.RECEIVER_ASLEEP,
    reception.LIFELESS: events.RECEIVER_DEAD,
    reception.CUT_SHORT: events.SENDER_DIED,
    reception.JAMMED: events.JAMMED,
    reception.OFF_CHANNEL: events.OTHER_CHANNEL,
    reception.MISTIMED: events.MISTIMED,
}
_REASON_NAMES = pl.Series([_REASONS[fate] for fate in range(len(_REASONS))], dtype=pl.String)


class FrameLog:
    """`rows` holds `sent` and `heard` events; `labels` numbers (message type, `ack_of`, cell)."""

    def __init__(self, trace: TraceWriter, air: Records, nodes: int) -> None:
        self.rows: Records = np.zeros(EVENTS_PER_PART + nodes + 1, reception.LOG_ROW)
        self.labels: dict[tuple[type[Message], str | None, CellAddress | None], int]
        self.labels = defaultdict(itertools.count().__next__)
        self._air = air
        trace.add_source(self._drain)

    def _drain(self) -> dict[Kind, pl.DataFrame]:
        rows = self.rows[: self._air["logged"][0]]
        self._air["logged"] = 0
        if not self._air["every_receiver"][0]:
            return {events.SENT: self._sent(rows)}
        heard = rows["label"] < 0
        return {events.SENT: self._sent(rows[~heard]), events.HEARD: _table(rows[heard])}

    def _sent(self, rows: Records) -> pl.DataFrame:
        sent = _table(rows)
        words = pl.DataFrame(
            [
                (message.__name__, message.purpose, ack_of, *(cell or (None, None, None)))
                for message, ack_of, cell in self.labels
            ],
            dict.fromkeys(("message", "purpose", "ack_of"), pl.String)
            | dict.fromkeys(("slotframe", "slot", "channel_offset"), pl.Int64),
            orient="row",
        )
        return sent.hstack(words[sent["label"]])


def _table(rows: Records) -> pl.DataFrame:
    table = pl.DataFrame({name: rows[name] for name in rows.dtype.names}, nan_to_null=True)
    optional = pl.col("packet", "peer", "interferer")
    return table.with_columns(
        pl.when(optional >= 0).then(optional), reason=_REASON_NAMES.gather(table["fate"])
    )
