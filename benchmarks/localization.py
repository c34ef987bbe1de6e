"""The tables of docs/results/localization.md, over seeds 1 to 10. Name some, or none for all."""

import sys

import polars as pl

from benchmarks.timing import scratch_run, table
from motefield import LOCALIZERS, MarkovNetwork, Promotion, Swarm

SEEDS = range(1, 11)


def measure(scenario, seeds=SEEDS, **parameters):
    """A row a seed, with `localization_` left off the keys."""
    rows = []
    for seed in seeds:
        summary, cpu_s = scratch_run(scenario, seed=seed, **parameters)
        row = {key.removeprefix("localization_"): value for key, value in summary.items()}
        rows.append(row | {"cpu_s": sum(cpu_s.values())})
    return pl.DataFrame(rows, infer_schema_length=None)


def mean(key, form):
    return lambda runs: format(runs[key].mean(), form)


COLUMNS = {
    "Mean error, m": mean("error_mean_m", ",.1f"),
    "RMS, m": mean("error_rms_m", ",.1f"),
    "Bound, m": mean("bound_rms_m", ",.1f"),
    "RMS / bound": lambda runs: f"{(runs['error_rms_m'] / runs['bound_rms_m']).median():.2f}",
    "Localized": mean("localized_share", ".1%"),
    "Coverage": mean("coverage", ".0%"),
    "Frames": mean("frames", ",.0f"),
    "kB": lambda runs: f"{runs['bytes'].mean() / 1000:,.0f}",
    "Energy, J": mean("energy_j", ".1f"),
    "Settled, s": mean("settled_s", ".0f"),
    # The median leaves out the first run's compiling and training.
    "CPU, s": lambda runs: f"{runs['cpu_s'].median():.2f}",
}


def show(title, names, cases):
    row = table(title, *names)
    for label, runs in cases:
        row(label, *(COLUMNS[name](runs) for name in names))


def methods():
    names = [name for name in COLUMNS if "ound" not in name]
    show("Method", names, ((f"`{m}`", measure("localization", localizer=m)) for m in LOCALIZERS))


def conditions():
    cases = [
        "",
        "anchors=15",
        "shadowing_db=2",
        "shadowing_db=6",
        "nodes=1000 anchors=100 side_m=548",
        "shape=c nodes=233 anchors=23",
        "shape=c nodes=233 anchors=23 localizer=dv-hop-pso",
        "blocked_share=0.2",
        "gain_db=2",
        "localizer.path_loss.rssi_at_1m_dbm=-45.7",  # 3 dB too high
        "localizer.path_loss.rssi_at_1m_dbm=-51.7",
        "localizer.path_loss.exponent=2.7",
        "localizer.path_loss.exponent=3.3",
    ]
    names = ["Mean error, m", "RMS, m", "Bound, m", "RMS / bound", "Localized", "Coverage"]
    rows = (
        (f"`{case}`" if case else "none", measure("localization", **settings(case)))
        for case in cases
    )
    show("Settings", names, rows)


def settings(case):
    return dict(pair.split("=") for pair in case.split())


def stations():
    row = table("Method", "RMS over the area, m", "RMS at the paper's point, m")
    for case in "ls", "ml", "ml confined=true", "bp-ls", "cooperative":
        chosen = settings(f"localizer={case}")
        both = [measure("base_stations", place=place, **chosen) for place in ("area", "paper")]
        row(f"`{case}`", *map(mean("error_rms_m", ",.0f"), both))
    row("The area's centre", *map(mean("centre_guess_rms_m", ",.0f"), both))


def drift():
    def debiased(path_loss):
        ranging = MarkovNetwork(path_loss, states=1)
        return Promotion(path_loss, solver=Swarm("gwo", "decibels"), ranging=ranging)

    row = table("Mean error, m", "No drift", "4 dB of drift")
    for label, method in ("`bp`", "bp"), ("One state", debiased), ("`b-markov`", "b-markov"):
        both = [
            measure("localization", localizer=method, anchors=100, drift_db=db) for db in (0, 4)
        ]
        row(label, *map(mean("error_mean_m", ".1f"), both))


def moving():
    rows = (
        (f"`{method}`", measure("localization", localizer=method, moving_share=1, duration_s=120))
        for method in ("cooperative", "gwo", "dv-hop-pso")
    )
    show("Method", ["Mean error, m", "Localized", "Coverage", "Frames"], rows)


def scale():
    rows = (
        (
            f"{n:,}",
            measure("localization", (1, 2, 3), nodes=n, anchors=n // 10, side_m=(300 * n) ** 0.5),
        )
        for n in (300, 3000)
    )
    show("Nodes", ["Mean error, m", "Frames", "CPU, s"], rows)


TABLES = {f.__name__: f for f in (methods, conditions, stations, drift, moving, scale)}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()
