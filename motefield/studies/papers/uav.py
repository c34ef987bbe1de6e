"""Xu, Solmaz, Rahmatizadeh, Turgut and Bölöni (2015): a UAV that learns where animals are.

The synthetic herd stands in for the paper's zebras, and differs with each seed.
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
from motefield.studies.statistics.claims import higher, lower, steady
from motefield.studies.statistics.samples import Group, select

VALUE, DELAY, ENCOUNTERS = "voi", "event_delay_mean_s", "encounters"
LEARNING, EXPLORING = "q-learning", "greedy with ε = 0.2"
# The paper's greedy never explores, and can then shuttle between two cells for good.
PLANNERS = {
    **named("planner", LEARNING),
    "greedy": {"planner": "greedy", "epsilon": 0},
    EXPLORING: {"planner": "greedy", "epsilon": 0.2},
    **named("planner", "tsp", "random", "predictive", "clairvoyant"),
}
EPSILONS = (0.2, 0.4, 0.6, 0.8)

STUDIES = {
    "planners": Study("patrol", PLANNERS),
    "exploration": Study(
        "patrol", named("planner", LEARNING), every(epsilon=(0, 0.1, *EPSILONS, 1))
    ),
    "repeats": Study("patrol", named("planner", LEARNING, "tsp"), every(herd_seed=(1, 2, 3, 4))),
}


def figures(results: Results) -> Iterator[Against | OverTime]:
    planners, exploration = results["planners"], results["exploration"]
    yield OverTime("value", {group.parameters[METHOD]: group for group in planners}, ["value"])
    yield Against(
        "by_planner", planners, METHOD, ["voi_share", ENCOUNTERS, DELAY, "collected_share"]
    )
    [same] = select(results["repeats"], {METHOD: LEARNING, "herd_seed": 1})
    repeats = {f"seed {one.seed}": Group(same.parameters, [one]) for one in same.samples[:4]}
    yield OverTime("stability", repeats, ["value"])
    shown = select(exploration, {"epsilon": list(EPSILONS)})
    by_epsilon = {f"ε = {group.parameters['epsilon']}": group for group in shown}
    yield OverTime("value_by_epsilon", by_epsilon, ["value"])
    yield Against("by_epsilon", exploration, "epsilon", [VALUE])


def claims(results: Results) -> Iterator[Claim]:
    planners = results["planners"]
    for words, test, key in (
        ("collects more value", higher, VALUE),
        ("has less delay", lower, DELAY),
        ("meets more animals", higher, ENCOUNTERS),
    ):
        for rival in ("greedy", "tsp", "random"):
            finding = test(planners, key, METHOD, LEARNING, rival)
            yield Claim("paper", f"q-learning {words} than {rival}", finding)
    for method, key, within, words in (
        (LEARNING, VALUE, 0.1, "q-learning's value varies by under 10%"),
        ("tsp", DELAY, 0.01, "tsp's delay varies by under 1%"),
    ):
        finding = steady(select(results["repeats"], {METHOD: method}), key, within)
        yield Claim("paper", f"Repeated over the same animals, {words}", finding)
    for epsilon in EPSILONS[1:]:
        finding = higher(results["exploration"], VALUE, "epsilon", EPSILONS[0], epsilon)
        yield Claim("paper", f"ε = {EPSILONS[0]} collects more value than ε = {epsilon}", finding)
    finding = higher(planners, "collected_share", METHOD, LEARNING, "greedy")
    yield Claim("motefield", "q-learning collects more of the events than greedy", finding)
    for method, rival in (LEARNING, EXPLORING), ("predictive", LEARNING), ("predictive", EXPLORING):
        finding = higher(planners, VALUE, METHOD, method, rival)
        yield Claim("motefield", f"{method} collects more value than {rival}", finding)


PAPER = Paper("Animal monitoring with a UAV (Xu et al. 2015)", 30, STUDIES, figures, claims)
