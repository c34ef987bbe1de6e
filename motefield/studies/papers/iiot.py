"""Mathematical Problems in Engineering (2022), article 5175485: B-Markov and recurrent routing.

Its two rivals are localizers, and it does not say how they route. Ours are the usual baselines.
"""

import math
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

ERROR, SHARE = "localization_error_mean_m", "localized_share"
ENERGY, DELIVERY = "localization_energy_j", "delivery_ratio"
COMPUTING = "localization_processor_s"
# The density and the share of anchors stay those of the default factory.
SIZES = [
    {"nodes": nodes, "anchors": nodes // 10, "side_m": round(100 * math.sqrt(nodes / 300))}
    for nodes in (100, 200, 300, 400)
]
LAYOUTS = ("random", "grid")
TRIES = {1: "with the MAC's retries alone", 8: "with eight rounds of retries"}

STUDIES = {
    "localizers": Study(
        "factory",
        named("localizer", "b-markov", "dv-hop-pso", "foa", "cooperative"),
        [{**size, "layout": layout} for layout in LAYOUTS for size in SIZES],
        {"duration_s": 180},
    ),
    "routers": Study(
        "factory",
        named("router", "recurrent", "dijkstra", "hops", "geographic"),
        [{**size, "tries": tries} for tries in TRIES for size in SIZES],
        # All routers get the best positions that we have, since one of them depends on those.
        {"localizer": "cooperative", "duration_s": 420, "warmup_s": 120},
    ),
    "drift": Study(
        "localization",
        named("localizer", "b-markov", "bp", "ml", "cooperative"),
        every(drift_db=(0, 2, 4)),
    ),
}


def figures(results: Results) -> Iterator[Against | OverTime]:
    for layout in LAYOUTS:
        groups = select(results["localizers"], {"layout": layout})
        yield Against(f"localization_{layout}", groups, "nodes", [ERROR, SHARE, ENERGY, COMPUTING])
    for tries in TRIES:
        groups = select(results["routers"], {"tries": tries})
        keys = [DELIVERY, "data_yield", "transmissions_per_delivered", "control_bytes"]
        yield Against(f"delivery_with_{tries}_tries", groups, "nodes", keys)
    yield Against("by_drift", results["drift"], "drift_db", [ERROR, SHARE])


def claims(results: Results) -> Iterator[Claim]:
    localizers, routers = results["localizers"], results["routers"]
    costs = ("spends less radio energy", ENERGY), ("computes less", COMPUTING)
    for words, key in ("has less error", ERROR), *costs:
        for rival in ("dv-hop-pso", "foa"):
            finding = lower(localizers, key, METHOD, "b-markov", rival)
            yield Claim("paper", f"b-markov {words} than {rival}", finding)
    finding = lower(localizers, ENERGY, METHOD, "dv-hop-pso", "foa")
    yield Claim("paper", "dv-hop-pso spends less radio energy than foa", finding)
    for drift_db in (0, 4):
        finding = lower(
            select(results["drift"], {"drift_db": drift_db}), ERROR, METHOD, "b-markov", "bp"
        )
        yield Claim(
            "paper",
            f"The Markov chain improves on the BP network, at {drift_db} dB of drift",
            finding,
        )
    for tries, how in TRIES.items():
        for rival in ("hops", "geographic"):
            finding = higher(
                select(routers, {"tries": tries}), DELIVERY, METHOD, "recurrent", rival
            )
            yield Claim("paper", f"recurrent delivers more than {rival}, {how}", finding)
    finding = higher(select(routers, {"tries": 1}), DELIVERY, METHOD, "recurrent", "dijkstra")
    yield Claim("motefield", f"recurrent delivers more than dijkstra, {TRIES[1]}", finding)
    for words, key in ("has less error", ERROR), ("spends less radio energy", ENERGY):
        finding = lower(localizers, key, METHOD, "cooperative", "b-markov")
        yield Claim("motefield", f"cooperative {words} than b-markov", finding)


PAPER = Paper(
    "B-Markov localization and recurrent routing (Mathematical Problems in Engineering 2022)",
    5,
    STUDIES,
    figures,
    claims,
)
