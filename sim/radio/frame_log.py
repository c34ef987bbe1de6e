"""The rows that the medium's kernel writes about frames, and their way into the trace."""

import numpy as np
import polars as pl

from sim.frames import Message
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
}
_REASON_NAMES = pl.Series([_REASONS[fate] for fate in range(len(_REASONS))], dtype=pl.String)


class FrameLog:
    """`rows` holds `sent` and `heard` events; `labels` numbers the types of message."""

    def __init__(self, trace: TraceWriter, air: Records, nodes: int) -> None:
        self.rows: Records = np.zeros(EVENTS_PER_PART + nodes + 1, reception.LOG_ROW)
        self.labels: dict[type[Message], int] = {}
        self._air = air
        trace.add_source(self._drain)

    def _drain(self) -> dict[Kind, pl.DataFrame]:
        count = self._air["logged"][0]
        self._air["logged"] = 0
        rows = pl.DataFrame({name: self.rows[name][:count] for name in self.rows.dtype.names})
        present = [
            pl.when(pl.col(name) >= 0).then(name) for name in ("packet", "peer", "interferer")
        ]
        rows = rows.with_columns(
            *present,
            pl.col("rssi_dbm", "sinr_db").fill_nan(None),
            reason=_REASON_NAMES.gather(rows["fate"]),
        )
        sent = rows.filter(pl.col("label") >= 0)
        names = pl.Series([label.__name__ for label in self.labels], dtype=pl.String)
        purposes = pl.Series([label.purpose for label in self.labels], dtype=pl.String)
        return {
            events.SENT: sent.with_columns(
                message=names.gather(sent["label"]), purpose=purposes.gather(sent["label"])
            ),
            events.HEARD: rows.filter(pl.col("label") < 0),
        }
