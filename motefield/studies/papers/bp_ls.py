"""Wang et al. (2013): least squares on RSSI that a BP network has corrected, against plain LS."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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
from motefield.studies.statistics.claims import lower
from motefield.studies.statistics.samples import Group, select

ERROR = "localization_error_rms_m"
GUESS, CONFINED = "the area's centre", "ml within the area"
METHODS = {
    **named("localizer", "bp-ls", "ls", "ml"),
    CONFINED: {"localizer": "ml", "confined": True},
    **named("localizer", "cooperative"),
}
NOISE = every(shadowing_db=(1, 2, 4, 6, 8, 10))

STUDIES = {
    "noise": Study("base_stations", METHODS, NOISE),
    "blocked": Study("base_stations", METHODS, every(blocked_share=(0, 0.1, 0.2, 0.3, 0.4, 0.5))),
    "point": Study("base_stations", METHODS, NOISE, {"place": "paper"}),
}


def with_guess(groups: Sequence[Group]) -> list[Group]:
    """Adds a method that reads no RSSI at all, which any other must beat."""
    guesses = [
        Group(
            {**group.parameters, METHOD: GUESS},
            [replace(s, summary={ERROR: s.summary["centre_guess_rms_m"]}) for s in group.samples],
        )
        for group in select(groups, {METHOD: "ls"})
    ]
    return [*groups, *guesses]


def figures(results: Results) -> Iterator[Against | OverTime]:
    for name, study, x in (
        ("by_noise", "noise", "shadowing_db"),
        ("by_blocked_share", "blocked", "blocked_share"),
        ("at_the_papers_point", "point", "shadowing_db"),
    ):
        yield Against(name, with_guess(results[study]), x, [ERROR], logarithmic=True)


def claims(results: Results) -> Iterator[Claim]:
    point, area = with_guess(results["point"]), with_guess(results["noise"])
    blocked = [group for group in results["blocked"] if group.parameters["blocked_share"]]
    for groups, where in (
        (point, "at the paper's point"),
        (area, "over the surveyed area"),
        (blocked, "with blocked links"),
    ):
        finding = lower(groups, ERROR, METHOD, "bp-ls", "ls")
        yield Claim("paper", f"bp-ls has less error than ls {where}", finding)
    for method, rival, groups, where in (
        ("bp-ls", GUESS, point, "at the paper's point"),
        ("bp-ls", GUESS, area, "over the surveyed area"),
        ("bp-ls", "ml", area, "over the surveyed area"),
        ("bp-ls", CONFINED, area, "over the surveyed area"),
        ("cooperative", "bp-ls", area, "over the surveyed area"),
    ):
        finding = lower(groups, ERROR, METHOD, method, rival)
        yield Claim("motefield", f"{method} has less error than {rival}, {where}", finding)


PAPER = Paper("BP-LS-RSSI localization (Wang et al. 2013)", 10, STUDIES, figures, claims)
