"""The radio against every row of ns-3's tables. Ends with status 1 if a row is out of bounds."""

import statistics
import sys
import tempfile
from pathlib import Path

import polars as pl

import motefield
from benchmarks.timing import scratch_run, table

TABLES = Path(__file__).parents[1] / "tests" / "ns3-tables"


def rows(name, **columns):
    return (
        pl.read_csv(TABLES / f"{name}.csv", infer_schema_length=None)
        .filter(True, **columns)
        .rows(named=True)
    )


def link_gap(theirs):
    link = {"payload_bytes": theirs["psdu_bytes"] - 11, "rssi_dbm": theirs["rx_dbm"]}
    with tempfile.TemporaryDirectory() as out:
        run = motefield.run(
            "star", link, senders=1, rate_hz=50, duration_s=300, out=out, figure=False
        )
        return run.events("sent").filter(purpose="data")["receptions"].mean() - theirs["success"]


def star_gaps(theirs):
    """As many seeds, each as long, as ns-3 had."""
    load = {"senders": theirs["senders"], "rate_hz": theirs["rate_pps"], "hidden": theirs["hidden"]}
    ours = [
        scratch_run("star", seed=seed + 1, warmup_s=1, duration_s=theirs["seconds"] + 1, **load)[0]
        for seed in range(theirs["seeds"])
    ]
    delivery = statistics.mean(summary["delivery_ratio"] for summary in ours)
    delay_ms = 1000 * statistics.mean(summary["delay_mean_s"] for summary in ours)
    return delivery - theirs["delivery"], delay_ms / theirs["sink_delay_ms"] - 1


def broadcast_gap(theirs):
    ours = [
        scratch_run("broadcast", seed=seed + 1, nodes=theirs["nodes"], duration_s=theirs["seconds"])
        for seed in range(theirs["seeds"])
    ]
    mean = statistics.mean(summary["receptions_per_neighbour"] for summary, _ in ours)
    return mean - theirs["rx_per_neighbour"]


def main():
    checks = [("Link success", 0.02, [link_gap(row) for row in rows("link")])]
    for name, label in ("star", "Star"), ("star_hidden", "Hidden senders"):
        deliveries, delays = zip(*map(star_gaps, rows(name)), strict=True)
        checks += [
            (f"{label}: delivery", 0.02, deliveries),
            (f"{label}: relative delay", 0.07, delays),
        ]
    cut_off = rows("broadcast", max_loss_db=112)
    checks.append(("Broadcast receptions per neighbour", 0.012, [*map(broadcast_gap, cut_off)]))
    row = table("Quantity", "Rows", "Largest difference", "Allowed")
    for label, allowed, gaps in checks:
        row(label, len(gaps), f"{max(gaps, key=abs):+.4f}", allowed)
    return any(abs(gap) > allowed for _, allowed, gaps in checks for gap in gaps)


if __name__ == "__main__":
    sys.exit(main())
