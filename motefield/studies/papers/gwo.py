"""Rajakumar et al. (2017): GWO against PSO and MBA, over anchors and over range.

The field's side and the noise are ours: the `localization` defaults, and 2 m.
"""

from collections.abc import Iterator

from motefield.studies.papers.paper import (
    METHOD,
    Against,
    Claim,
    OverTime,
    Paper,
    Results,
    Study,
    every,
    named,
)
from motefield.studies.statistics.claims import higher, lower
from motefield.studies.statistics.samples import select

ERROR, SHARE, TIME = "localization_error_mean_m", "localized_share", "localization_processor_s"
METHODS = named("localizer", "gwo", "gwo-rising-c", "pso", "mba", "cooperative")
NOISY_DISTANCES = {"range_noise_m": 2}

STUDIES = {
    "anchors": Study("localization", METHODS, every(anchors=range(10, 101, 10)), NOISY_DISTANCES),
    "range": Study("localization", METHODS, every(range_m=range(10, 51, 5)), NOISY_DISTANCES),
    "rssi": Study("localization", METHODS, every(anchors=(10, 30, 60, 100))),
}


def figures(results: Results) -> Iterator[Against | OverTime]:
    yield Against("by_anchors", results["anchors"], "anchors", [ERROR, SHARE, TIME])
    yield Against("by_range", results["range"], "range_m", [ERROR, SHARE, TIME])
    yield Against("by_anchors_with_rssi", results["rssi"], "anchors", [ERROR, SHARE, TIME])
    settling = {
        group.parameters[METHOD]: group for group in select(results["rssi"], {"anchors": 30})
    }
    yield OverTime("settling_with_rssi", settling, ["localization_error_m", "localized"])


def claims(results: Results) -> Iterator[Claim]:
    anchors, ranges = results["anchors"], results["range"]
    both = [*anchors, *(group for group in ranges if group.parameters["range_m"] != 40)]
    for words, test, key in (
        ("has less error", lower, ERROR),
        ("localizes more nodes", higher, SHARE),
        ("takes less time", lower, TIME),
    ):
        for rival in ("pso", "mba"):
            yield Claim("paper", f"gwo {words} than {rival}", test(both, key, METHOD, "gwo", rival))
    anchors, ranges = (select(groups, {METHOD: "gwo"}) for groups in (anchors, ranges))
    # With 10 anchors, or a range under 30 m, the error is that of a few nodes among anchors.
    for words, finding in (
        ("100 anchors give gwo less error than 20", lower(anchors, ERROR, "anchors", 100, 20)),
        ("A range of 50 m gives less error than 30 m", lower(ranges, ERROR, "range_m", 50, 30)),
        ("A range of 50 m localizes more than 10 m", higher(ranges, SHARE, "range_m", 50, 10)),
    ):
        yield Claim("paper", words, finding)
    finding = higher(both, SHARE, METHOD, "cooperative", "gwo")
    yield Claim("motefield", "cooperative localizes more nodes than gwo", finding)
    for study, ranging in ("anchors", "the paper's ranging"), ("rssi", "RSSI"):
        finding = lower(results[study], ERROR, METHOD, "cooperative", "gwo")
        yield Claim("motefield", f"cooperative has less error than gwo, with {ranging}", finding)


PAPER = Paper("Grey wolf localization (Rajakumar et al. 2017)", 10, STUDIES, figures, claims)
