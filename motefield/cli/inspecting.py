"""`show` and `trace`."""

import enum
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from motefield.cli.common import JsonOption, RunArgument, print_rows, print_summary, readable

if TYPE_CHECKING:
    import polars as pl

TABLE_ROWS = 1000


class Format(enum.StrEnum):
    table = enum.auto()
    csv = enum.auto()
    jsonl = enum.auto()


def show(folder: RunArgument, as_json: JsonOption = False) -> None:
    """Print a stored run's summary."""
    from sim.analysis.packets import losses
    from sim.trace.run import Run

    run = Run(folder)
    if not as_json:
        values = " ".join(f"{name}={value}" for name, value in run.manifest["parameters"].items())
        print(f"{run.manifest['scenario']}, seed {run.manifest['seed']}: {values}\n")
    print_summary(run.summary, as_json=as_json)
    if not as_json and run.summary["packets_dropped"]:
        print("\nDropped packets")
        meanings = run.manifest["reasons"]
        print_rows([(why, readable(n), meanings.get(why, "")) for why, n in losses(run).rows()])


def trace(
    folder: RunArgument,
    node: Annotated[int | None, typer.Option(help="Only this node's events.")] = None,
    packet: Annotated[int | None, typer.Option(help="Only this packet's events.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind; can be repeated.")] = None,
    from_s: Annotated[float | None, typer.Option("--from", help="From this second on.")] = None,
    to_s: Annotated[float | None, typer.Option("--to", help="Up to this second.")] = None,
    style: Annotated[Format, typer.Option("--format")] = Format.table,
) -> None:
    """Print a run's events."""
    from sim.formats.export import defused
    from sim.trace.run import Run

    run = Run(folder, partial=True)
    if not run.complete:
        print(f"{folder} is incomplete: these events stop before its end.", file=sys.stderr)
    events = run.search(node=node, packet=packet, kinds=kind or (), from_s=from_s, to_s=to_s)
    if style is Format.csv:
        defused(events).sink_csv(sys.stdout.buffer)
    elif style is Format.jsonl:
        events.sink_ndjson(sys.stdout.buffer)
    else:
        _print_table(events.head(TABLE_ROWS + 1).collect(engine="streaming"))


def _print_table(events: "pl.DataFrame") -> None:
    rows = [("time_s", "node", "kind", "details")]
    for event in events.head(TABLE_ROWS).iter_rows(named=True):
        t_us, node, kind = event.pop("t_us"), event.pop("node"), event.pop("kind")
        details = " ".join(
            f"{name}={round(value, 3) if isinstance(value, float) else value}"
            for name, value in event.items()
            if value is not None
        )
        rows.append((f"{t_us / 1e6:.6f}", "" if node is None else str(node), kind, details))
    print_rows(rows)
    if len(events) > TABLE_ROWS:
        print(
            f"These are the first {TABLE_ROWS:,} events. Filter them, or use --format csv for all.",
            file=sys.stderr,
        )
    elif events.is_empty():
        print("No event matches.", file=sys.stderr)
