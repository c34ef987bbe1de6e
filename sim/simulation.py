"""Runs a scenario, and writes its trace and manifest."""

import contextlib
import functools
import gc
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from threadpoolctl import ThreadpoolController

from sim.clock import US_PER_S, Clock, microseconds
from sim.node import Process, Protocol
from sim.scenario import Scenario
from sim.settings import InputError
from sim.trace.manifest import MANIFEST, TRACE, new_manifest, write_json
from sim.trace.writer import TraceWriter
from sim.world.sun import shine
from sim.world.world import World

TraceLevel = Literal["packets", "frames"]
Progress = Callable[[float], None]

PROGRESS_STEPS = 200
YOUNG_OBJECTS = 50_000
ENERGY_SAMPLES = 50
MIN_ENERGY_PERIOD_US = 60 * US_PER_S


class ProtocolError(RuntimeError):
    """A protocol raised the exception that is this one's cause."""


@contextlib.contextmanager
def _own_collections() -> Iterator[None]:
    """Spares a run the collector's walks over nodes that all stay alive, and frees them after it.

    A short run's objects are all still young, so it need not pay for a walk over the libraries.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(YOUNG_OBJECTS, 20, 100)
    if gc.get_count()[0] > YOUNG_OBJECTS:  # a command's imports: this makes them old with no walk
        gc.freeze()
        gc.unfreeze()
    gc.collect(1)
    walks = gc.get_stats()[1]["collections"]
    try:
        yield
    finally:
        gc.collect(1 if gc.get_stats()[1]["collections"] == walks else 2)
        gc.set_threshold(*thresholds)


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@_own_collections()
def simulate(
    scenario: Scenario,
    seed: int,
    folder: Path,
    *,
    trace: TraceLevel = "packets",
    origin: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Returns the manifest, which `origin` joins. It is not yet marked complete."""
    manifest = new_manifest(origin or {}, seed, trace)
    write_json(folder / MANIFEST, manifest)
    (folder / TRACE).mkdir()
    clock = Clock()
    writer = TraceWriter(folder / TRACE, clock, every_receiver=trace == "frames")

    def save_manifest() -> None:
        kinds = {name: (k.meaning, list(k.columns)) for name, k in writer.kinds.items()}
        manifest.update(kinds=kinds, reasons=writer.reasons, end_us=clock.now_us)
        write_json(folder / MANIFEST, manifest)

    try:
        # A run's matrices are small, and idle threads would spin for longer than they ever work.
        with _thread_pools().limit(limits=1, user_api="blas"), _naming_the_node(clock):
            with timed(manifest, "setup"):
                world = World(scenario, seed, clock, writer)
                manifest["world"] = world.facts
                world.start()
                writer.flush()
                save_manifest()
            with timed(manifest, "simulation"):
                _advance(world, progress)
                writer.flush()
    except BaseException:
        with contextlib.suppress(Exception):  # the first failure is the one to report
            writer.flush()
            save_manifest()
        raise
    manifest.update(trace_digest=writer.digest(), trace_bytes=writer.size_bytes())
    manifest["absent_kinds"] = writer.absent_kinds()
    manifest["settled"] = clock.now_us < microseconds(scenario.duration_s)
    save_manifest()
    return manifest


def _advance(world: World, progress: Progress | None) -> None:
    planned_us = world.end_us
    world.clock.process(shine(world))
    world.clock.process(_sample_energy(world))
    for step in range(1, PROGRESS_STEPS + 1):
        world.clock.advance(planned_us * step // PROGRESS_STEPS)
        if progress:
            progress(step / PROGRESS_STEPS)
        if world.end_us < planned_us:
            break
    world.record_energy()


def _sample_energy(world: World) -> Process:
    period_us = max(world.end_us // ENERGY_SAMPLES, MIN_ENERGY_PERIOD_US)
    warmup_us = microseconds(world.scenario.warmup_s)
    for due_us in sorted({warmup_us, *range(0, world.end_us, period_us)} - {0}):
        yield world.clock.timeout(due_us - world.now_us)
        if due_us < world.end_us:
            world.record_energy()


@contextlib.contextmanager
def timed(manifest: dict[str, Any], stage: str) -> Iterator[None]:
    start_s = time.process_time()
    yield
    manifest["cpu_s"][stage] = round(time.process_time() - start_s, 4)


@contextlib.contextmanager
def _naming_the_node(clock: Clock) -> Iterator[None]:
    """Adds the node and the time to an exception that a protocol raised."""
    try:
        yield
    except Exception as error:
        # SimPy re-raises a copy of a process's exception, with the original as its cause.
        cause = error
        while type(cause.__cause__) is type(cause):
            cause = cause.__cause__
        owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(cause.__traceback__)]
        culprit = next((own for own in owners[::-1] if isinstance(own, Protocol)), None)
        if isinstance(cause, InputError | OSError) or not hasattr(culprit, "node"):
            raise cause from cause.__cause__
        assert culprit is not None
        raise ProtocolError(
            f"{type(culprit).__name__} failed on node {culprit.node.id} "
            f"at {clock.now_us / US_PER_S:.6f} s: {type(cause).__name__}: {cause}"
        ) from cause
