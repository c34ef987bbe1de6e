"""Figures that compare planners."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from motefield.results.inspection import RunSource
from motefield.results.run import Run
from sim.settings import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def planner_figures(
    runs: Iterable[RunSource] | Mapping[str, Iterable[RunSource]],
) -> dict[str, "Figure"]:
    """The figures "value", "delay", "encounters" and "visits".

    Args:
        runs: Runs or their folders, by label. A plain list is grouped by the parameters in which
            its runs differ, with a mean over the seeds of each group.
    """
    from motefield.studies.figures import planners as collection

    if isinstance(runs, Mapping):
        groups = {label: _with_animals(own) for label, own in runs.items()}
    else:
        groups = _by_parameters(_with_animals(runs))
    if not groups or not all(groups.values()):
        raise InputError("planner_figures needs at least one run, and one in each group.")
    return {
        "value": collection.value_figure(groups),
        "delay": collection.delay_figure(groups),
        "encounters": collection.encounter_figure(groups),
        "visits": collection.visit_figure(groups),
    }


def _with_animals(sources: Iterable[RunSource] | RunSource) -> list[Run]:
    listed = (
        sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]
    )
    runs = [source if isinstance(source, Run) else Run(source) for source in listed]
    for run in runs:
        if "animals" not in run.world:
            raise InputError(f"{run.folder} has no animals, and so no value to show.")
    return runs


def _by_parameters(runs: list[Run]) -> dict[str, list[Run]]:
    settings = [run.manifest.get("parameters", {}) for run in runs]
    groups: dict[str, list[Run]] = {}
    for run, own in zip(runs, settings, strict=True):
        words = [
            str(value) if name == "planner" else f"{name}={value}"
            for name, value in own.items()
            if name == "planner" or any(other.get(name, value) != value for other in settings)
        ]
        groups.setdefault(", ".join(words) or run.manifest["scenario"], []).append(run)
    return groups
