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


class Level(enum.StrEnum):
    packets = enum.auto()
    frames = enum.auto()


def list_scenarios(scenario: Annotated[str | None, typer.Argument()] = None) -> None:
    """List the scenarios, or one scenario's parameters."""
    from motefield.building.scripts import bundled, headline

    if scenario is None:
        print_rows([(name, headline(script)) for name, script in bundled().items()])
        return
    from motefield.building.experiment import REQUIRED, Experiment

    experiment = Experiment(scenario)
    print(f"{experiment.name}: {headline(experiment.script) if experiment.script else ''}\n")
    rows = [("parameter", "default", "meaning")]
    for name, parameter in experiment.parameters.items():
        default = "required" if parameter.default is REQUIRED else str(parameter.default)
        rows.append((name, default, parameter.meaning))
    print_rows(rows)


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
