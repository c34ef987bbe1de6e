"""`list` and `run`."""

import contextlib
import enum
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from motefield.cli.common import (
    JsonOption,
    ScenarioArgument,
    SetOption,
    assignments,
    print_rows,
    print_summary,
    progress_bar,
)

LONGEST_DEFAULT = 24


class Level(enum.StrEnum):
    packets = enum.auto()
    frames = enum.auto()


def list_scenarios(
    scenario: Annotated[str | None, typer.Argument()] = None,
    everything: Annotated[bool, typer.Option("--all", help="Add every part's settings.")] = False,
    set_: SetOption = None,
) -> None:
    """List the scenarios, or one scenario's parameters."""
    from motefield.building.scripts import bundled, headline

    if scenario is None:
        print_rows([(name, headline(script)) for name, script in bundled().items()])
        return
    from motefield.building.experiment import Experiment
    from motefield.building.paths import all_paths

    experiment = Experiment(scenario)
    listed = dict(experiment.parameters)
    if everything:
        listed |= all_paths(experiment.preview(experiment.values(assignments("--set", set_))))
    print(f"{experiment.name}: {headline(experiment.script) if experiment.script else ''}\n")
    rows = [(name, _shown(own.default), own.meaning) for name, own in listed.items()]
    print_rows([("parameter", "default", "meaning"), *rows])
    if not everything:
        print("\n--all adds the settings of the parts, such as radio.power_dbm.", file=sys.stderr)


def _shown(default: object) -> str:
    if default is inspect.Parameter.empty:
        return "required"
    if isinstance(default, list | tuple):
        default = ",".join(map(str, default[:LONGEST_DEFAULT]))
    text = str(getattr(default, "__name__", default))
    return text if len(text) <= LONGEST_DEFAULT else text[: LONGEST_DEFAULT - 3] + "..."


def run(
    scenario: ScenarioArgument,
    set_: SetOption = None,
    seed: Annotated[int, typer.Option(help="The seed of every random stream.")] = 1,
    out: Annotated[Path | None, typer.Option(help="The folder; by default under runs/.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the run in --out.")] = False,
    trace: Annotated[Level, typer.Option(help="frames adds every receiver.")] = Level.packets,
    as_json: JsonOption = False,
) -> None:
    """Run a scenario, and print its summary."""
    from motefield import running

    values = assignments("--set", set_)
    with progress_bar("Simulating") as progress, contextlib.redirect_stdout(sys.stderr):
        finished = running.run(
            scenario,
            values,
            seed=seed,
            out=out,
            force=force,
            trace="frames" if trace is Level.frames else "packets",
            progress=progress,
        )
    print_summary(finished.summary, as_json=as_json)
    print(f"The run is in {finished.folder}", file=sys.stderr)


def run_of(scenario: Callable[..., Any]) -> Callable[..., None]:
    """`run` without its first argument, for a script that is started by itself."""
    command = functools.partial(run, scenario)  # type: ignore[arg-type]

    def run_script(**options: Any) -> None:
        command(**options)

    run_script.__signature__ = inspect.signature(command)  # type: ignore[attr-defined]
    run_script.__annotations__ = run.__annotations__
    run_script.__doc__ = run.__doc__
    return run_script
