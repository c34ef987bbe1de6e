"""A quick subset of ns-3's tables; `python -m benchmarks.agreement` checks every row."""

from pathlib import Path

import polars as pl
import pytest

TABLES = Path(__file__).parents[1] / "ns3-tables"


def row(table, **columns):
    return pl.read_csv(TABLES / f"{table}.csv").filter(**columns).row(0, named=True)


@pytest.mark.parametrize(
    ("table", "senders", "rate_hz"),
    [("star", 2, 5), ("star", 10, 20), ("star", 20, 20), ("star_hidden", 20, 20)],
)
def test_star_delivery_and_delay(run, table, senders, rate_hz):
    theirs = row(table, senders=senders, rate_pps=rate_hz)
    duration_s = 12_000 / senders / rate_hz
    ours = run(
        "star", senders=senders, rate_hz=rate_hz, hidden=theirs["hidden"], duration_s=duration_s
    ).summary
    assert ours["delivery_ratio"] == pytest.approx(theirs["delivery"], abs=0.02)
    assert ours["delay_mean_s"] * 1000 == pytest.approx(theirs["sink_delay_ms"], rel=0.07)


@pytest.mark.parametrize(("frame_bytes", "snr_db"), [(20, -2), (20, -1), (100, -1), (100, 0)])
def test_link_success(run, frame_bytes, snr_db):
    theirs = row("link", psdu_bytes=frame_bytes, snr_db=snr_db)
    sent = run(
        "star", senders=1, rate_hz=50, payload_bytes=frame_bytes - 11, rssi_dbm=theirs["rx_dbm"]
    ).events("sent")
    success = sent.filter(purpose="data")["receptions"].mean()
    assert success == pytest.approx(theirs["success"], abs=0.02)


def test_broadcast_receptions(run):
    theirs = row("broadcast", nodes=1000, max_loss_db=112)
    ours = run("broadcast", nodes=1000, duration_s=3).summary
    assert ours["receptions_per_neighbour"] == pytest.approx(theirs["rx_per_neighbour"], abs=0.012)
