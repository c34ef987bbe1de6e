"""Runs one scenario."""

from collections.abc import Mapping
from pathlib import Path

from motefield.building.engine import engine_hash
from motefield.building.experiment import Experiment, ScenarioSource
from motefield.building.paths import is_path
from motefield.results import folder as files
from motefield.results.run import Run
from motefield.results.summary import analyse
from sim.scenario import Scenario
from sim.settings import InputError
from sim.simulation import Progress, TraceLevel, simulate, timed
from sim.trace.manifest import MANIFEST, write_json


def run(
    scenario: ScenarioSource | Scenario,
    parameters: Mapping[str, object] | None = None,
    /,
    *,
    seed: int = 1,
    out: str | Path | None = None,
    force: bool = False,
    trace: TraceLevel = "packets",
    figure: bool = True,
    progress: Progress | None = None,
    **settings: object,
) -> Run:
    """Runs a scenario into a folder, as `motefield run` does.

    Args:
        scenario: A bundled name, a script's path, a scenario function or a built `Scenario`.
        parameters: Values for the scenario's parameters, which can also be given as keywords;
            and settings by their paths, such as `router.tries`.
        out: The run's folder; by default a new one under runs/.
        force: Replace the run that `out` holds.
        trace: "frames" adds every frame's fate at every receiver.
        figure: Draw overview.png.
        progress: Called with the share of simulated time that is done.
    """
    if not isinstance(seed, int) or not 0 <= seed < 2**63:
        raise InputError(f"seed={seed!r}: must be a whole number, and not negative.")
    if trace not in ("packets", "frames"):
        raise InputError(f"trace={trace!r}: must be packets or frames.")
    given = {**(parameters or {}), **settings}
    if isinstance(scenario, Scenario):
        if others := [name for name in given if not is_path(name)]:
            raise InputError(f"A built Scenario takes no parameters, but got {', '.join(others)}.")
        experiment = Experiment(lambda: scenario)
        experiment.name, experiment.script = "custom", None
    else:
        experiment = Experiment(scenario)
    values = experiment.values(given)
    built, origin = experiment.build(values), experiment.origin(values)
    origin["engine_sha256"] = engine_hash()
    target = None if out is None else Path(out)
    with files.claim(target, str(origin["scenario"]), force=force) as (work, final):
        manifest = simulate(built, seed, work, trace=trace, origin=origin, progress=progress)
        with timed(manifest, "analysis"):
            manifest["own_metrics"] = analyse(Run(work, partial=True).held(), built.metrics)
        write_json(work / MANIFEST, manifest | {"complete": True})
        if figure:
            from motefield.results.figures.overview import overview
            from motefield.results.figures.style import save

            save(overview(Run(work).held()), work / files.OVERVIEW)
    return Run(final)
