"""TSCH with RPL against TSCH-Sim's results, its memory, and a measured trace.

`python -m benchmarks.tsch [reference] [traffic] [large] [trace]`; by default all.
"""

import logging
import os
import statistics
import sys
from pathlib import Path

import polars as pl

from benchmarks.timing import measure, scratch_run, table

TABLES = Path(__file__).parents[1] / "tests" / "tsch-tables"
SEEDS = range(1, 11)
DRAIN_S = 60
PAYLOAD_BYTES = 53  # in a frame of 80 bytes and a checksum
QUANTITIES = {
    "delivery": "delivery_ratio",
    "latency_s": "delay_mean_s",
    "duty_pct": "duty_cycle_after_warmup",
    "hops": "hops_mean",
    "join_mean_s": "join_mean_s",
}
# Nodes start joined, and keep the parent that a first DIO gives them. Only the sink sends any more.
STAR = {
    "mac.start_joined": True,
    "mac.beacon_s": None,
    "router.probing_s": None,
    "router.route_lifetime_s": None,
    "router.leaf_roles": ["sensor"],
    "router.max_link_etx": 100,
    "router.max_rank_increase": 65_535,
}


def reference():
    return pl.read_csv(TABLES / "reference.csv").to_dicts()


def workload(name, schedule, period_s, **more):
    """The parameters of `testbed`. Only a star needs more than its links and its times."""
    is_star = name.startswith("star")
    from_s, to_s = (60, 360) if is_star else (900, 1800)
    return {
        "nodes_file": TABLES / name / "nodes.csv",
        "rssi_file": TABLES / name / "links.csv",
        "mac": "tsch",
        "router": "rpl",
        "schedule": schedule,
        "period_s": period_s,
        "warmup_s": from_s,
        "drain_s": DRAIN_S,
        "duration_s": to_s + DRAIN_S,
        **(their_traffic(from_s) | STAR if is_star else {}),
        **more,
    }


def their_traffic(from_s):
    return {"traffic": "jittered", "payload_bytes": PAYLOAD_BYTES, "traffic.from_s": from_s}


def ours(row, seeds=SEEDS, **more):
    parameters = workload(row["workload"], row["schedule"], row["period_s"], **more)
    runs = [scratch_run("testbed", seed=seed, **parameters)[0] for seed in seeds]
    means = {name: statistics.mean(run[key] for run in runs) for name, key in QUANTITIES.items()}
    return means | {"duty_pct": 100 * means["duty_pct"]}


def misses(row, means):
    """The quantities that differ from TSCH-Sim's by more than is allowed."""
    theirs = {name: row[f"{name}_mean"] for name in QUANTITIES}
    ratio = {name: means[name] / theirs[name] if theirs[name] else 1 for name in QUANTITIES}
    saturated = row["workload"].startswith("star") and theirs["delivery"] < 0.9
    agrees = {
        "delivery": abs(means["delivery"] - theirs["delivery"]) <= (0.03 if saturated else 0.01),
        "latency_s": abs(ratio["latency_s"] - 1) <= 0.25,
        "duty_pct": abs(ratio["duty_pct"] - 1) <= (0.1 if "sender" in row["schedule"] else 0.05),
        "hops": abs(ratio["hops"] - 1) <= 0.03,
        "join_mean_s": 0.5 <= ratio["join_mean_s"] <= 2,
    }
    if (row["workload"], row["schedule"]) == ("mesh100", "orchestra"):  # TSCH-Sim and Cooja differ
        agrees |= {"delivery": means["delivery"] > 0.93, "latency_s": means["latency_s"] < 1.5}
    return [name for name in QUANTITIES if not agrees[name]]


def agreement(rows, **more):
    """Each cell is ours / TSCH-Sim's."""
    headers = "Delivery", "Delay, s", "Duty cycle, %", "Hops", "Join, s"
    show = table("Workload", "Schedule", "Period, s", *headers, "Out of tolerance")
    for row in rows:
        means = ours(row, **more)
        cells = [
            f"{means[name]:.{digits}f} / {theirs:.{digits}f}" if theirs else ""
            for name, digits in zip(QUANTITIES, (3, 2, 2, 2, 0), strict=True)
            for theirs in [row[f"{name}_mean"]]
        ]
        show(
            row["workload"], row["schedule"], row["period_s"], *cells, " ".join(misses(row, means))
        )


def agreement_on_their_traffic():
    routed = [row for row in reference() if not row["workload"].startswith("star")]
    agreement(routed, **their_traffic(900))


def hour(name):
    return workload(name, "orchestra", 60, duration_s=3600, drain_s=0, **their_traffic(0))


def large():
    show = table("Run", "CPU, s", "Peak memory, MB")
    script = "from benchmarks.tsch import *; scratch_run('testbed', **hour('mesh1000'))"
    cost = measure("-c", script)
    show("An hour of mesh1000, with start-up", f"{cost.cpu_s:.0f}", f"{cost.peak_mb:.0f}")


def trace():
    file = Path(os.environ.get("MOTEFIELD_DATA", "")) / "k7" / "grenoble.k7.gz"
    if not file.is_file():
        sys.exit("Set MOTEFIELD_DATA to the folder that holds k7/grenoble.k7.gz.")
    show = table("Channels", "Delivery", "Delay, s", "Hops", "Duty cycle")
    for hopping in (15, 25, 26, 20), (26,):
        parameters = {"rssi_file": file, "mac": "tsch", "router": "rpl", "mac.hopping": hopping}
        parameters |= {"period_s": 60, "duration_s": 48 * 3600}
        summary, _ = scratch_run("testbed", **parameters)
        show(
            ", ".join(map(str, hopping)),
            f"{summary['delivery_ratio']:.2%}",
            f"{summary['delay_mean_s']:.2f}",
            f"{summary['hops_mean']:.2f}",
            f"{summary['duty_cycle']:.2%}",
        )


if __name__ == "__main__":
    logging.getLogger("motefield").setLevel(logging.ERROR)
    PARTS = {
        "reference": lambda: agreement(reference()),
        "traffic": agreement_on_their_traffic,
        "large": large,
        "trace": trace,
    }
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
