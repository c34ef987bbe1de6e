"""Delivery, repair and lifetime, over seeds 1 to 10.

Name some of routers, repair, drift, testbed and lifetime to run only those. `testbed` reads
the measurements under MOTEFIELD_DATA.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import motefield as mf
from benchmarks.timing import scratch_run, table

SEEDS = range(1, 11)
SLEEPERS = {"mac": "lpl", "rate_hz": 1 / 600, "duration_s": 6 * 3600}
GREEDY = {"router.recover": False}


def summaries(scenario, **parameters):
    return [scratch_run(scenario, seed=seed, **parameters)[0] for seed in SEEDS]


def mean(runs, key):
    return statistics.mean(run[key] for run in runs)


def least(runs, key):
    return min(run[key] for run in runs)


def lost(runs):
    made = sum(run["packets_generated"] for run in runs)
    return f"{made - sum(run['packets_delivered'] for run in runs):,} of {made:,}"


def routers():
    row = table(
        *("Router", "Lost", "Lost with `tries=1 warmup_s=60`", "Hops"),
        *("Transmissions a packet", "Control kB"),
    )
    cases = {name: {"router": name} for name in mf.ROUTERS}
    cases["geographic, `router.recover=false`"] = greedy = cases["geographic"] | GREEDY
    cases["the same with `localizer=cooperative`"] = greedy | {"localizer": "cooperative"}
    for name, case in cases.items():
        usual = summaries("factory", **case)
        bare = summaries("factory", **case, tries=1, warmup_s=60)
        row(
            *(name, lost(usual), lost(bare), f"{mean(usual, 'hops_mean'):.2f}"),
            f"{mean(usual, 'transmissions_per_delivered'):.2f}",
            f"{mean(usual, 'control_bytes') / 1e3:.0f}",
        )


def repair():
    row = table(
        *("`fail_share`", "Delivered, first 60 s", "Delivered, later", "Longest delay"),
        *("Second visits", "`data_yield`"),
    )
    for share in 0.1, 0.5:
        runs, revisits = [], 0
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as out:
                run = mf.run("factory", fail_share=share, seed=seed, out=out, figure=False)
                runs.append(run.summary)
                visits = run.events("generated", "hop").select("packet", "node")
                revisits += len(visits) - visits.n_unique()
        row(
            share,
            *(f"{least(runs, f'delivery_{when}_repair'):.2%}" for when in ("in", "after")),
            f"{max(run['repair_delay_s'] for run in runs):.1f} s",
            revisits,
            f"{least(runs, 'data_yield'):.2%}",
        )


def drift():
    row = table("`clock_drift_ppm`", "Lost", "Worst seed's delivery", "Duty cycle")
    for ppm in 0, 40, 400:
        runs = summaries("collection", **SLEEPERS, clock_drift_ppm=ppm)
        row(
            ppm,
            lost(runs),
            f"{least(runs, 'delivery_ratio'):.2%}",
            f"{mean(runs, 'duty_cycle'):.3%}",
        )


def testbed():
    data = Path(os.environ.get("MOTEFIELD_DATA", Path(__file__).parents[2] / "shared" / "data"))
    folder = data / "rssi" / "iotlab_grenoble"
    if not folder.is_dir():
        print(f"testbed is left out: {folder} is absent", file=sys.stderr)
        return
    runs = summaries("testbed", nodes_file=folder / "nodes.csv", rssi_file=folder / "rssi.csv")
    table("Lost", "Worst seed's delivery", "Hops", "Transmissions a packet")(
        lost(runs),
        f"{least(runs, 'delivery_ratio'):.2%}",
        *(f"{mean(runs, key):.2f}" for key in ("hops_mean", "transmissions_per_delivered")),
    )


def lifetime():
    row = table(
        *("MAC", "Clustering", "First death", "Earliest", "Half dead"),
        *("Delivered until the first, worst seed", "`delivery_ratio`", "`data_yield`"),
        "Idle energy",
    )
    for mac, clustering in ("csma", "grid"), ("lpl", "grid"), ("lpl", "leach"):
        runs = summaries("lifetime", mac=mac, clustering=clustering)
        times_s = (
            mean(runs, "first_death_s"),
            least(runs, "first_death_s"),
            mean(runs, "half_dead_s"),
        )
        row(
            *(mac, clustering, *(f"{time_s / 3600:.2f} h" for time_s in times_s)),
            f"{least(runs, 'delivery_until_first_death'):.2%}",
            *(f"{mean(runs, key):.2%}" for key in ("delivery_ratio", "data_yield")),
            f"{mean(runs, 'energy_idle_j') / mean(runs, 'energy_j'):.0%}",
        )
    month, cpu_s = scratch_run("lifetime", nodes=300, side_m=300, period_s=None, battery_j=None)
    print(
        f"\nA month of 300 sleeping nodes that only beacon: {month['frames_sent']:,} frames, "
        f"{sum(cpu_s.values()):.1f} CPU s"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (routers, repair, drift, testbed, lifetime)}
    for name in sys.argv[1:] or parts:
        parts[name]()
