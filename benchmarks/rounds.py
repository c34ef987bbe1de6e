"""Lifetimes in the scenario `rounds`, over seeds 1 to 10.

Name some of free, counted and unequal to run only those.
"""

import statistics
import sys

from benchmarks.timing import scratch_run, table

SEEDS = range(1, 11)
TABLES = {
    "free": ({"control": "free"}, ("direct", "leach", "heed")),
    "counted": ({}, ("direct", "leach", "heed")),
    "unequal": ({"control": "free", "advanced_share": 0.2, "extra_energy": 3}, ("leach", "sep")),
}
DEATHS = ("first_death_round", "half_dead_round", "last_death_round")


def spread(runs, key):
    values = [run[key] for run in runs]
    if None in values:
        return f"not reached in {values.count(None)}"
    return f"{statistics.mean(values):,.0f} ± {statistics.stdev(values):,.0f}"


def lifetimes(parameters, clusterings):
    row = table(
        *("Clustering", "First death", "Half dead", "Last death", "Packets at the base"),
        *("Readings delivered", "Delivery", "Energy for control"),
    )
    for name in clusterings:
        runs = [scratch_run("rounds", seed=s, clustering=name, **parameters)[0] for s in SEEDS]
        delivery = statistics.mean(run["delivery_ratio"] for run in runs)
        control = statistics.mean(run["energy_clustering_j"] / run["energy_j"] for run in runs)
        figures = (spread(runs, key) for key in (*DEATHS, "packets_at_base", "packets_delivered"))
        row(f"`{name}`", *figures, f"{delivery:.1%}", f"{control:.1%}")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or TABLES:
        print(f"\n### {chosen}\n")
        lifetimes(*TABLES[chosen])
