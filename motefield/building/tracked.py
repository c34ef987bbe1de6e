"""Real animals: a window of time from a file of tracks, with the field laid over it."""

import dataclasses
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from motefield.files.projection import Projection
from motefield.files.times import parse_time
from motefield.files.tracks import read_tracks
from sim.grid import OUTSIDE
from sim.settings import InputError, Positive, frozen
from sim.world.animals import Animals, Floats, Track
from sim.world.world import World

USUAL_GAP_S = 6 * 3600
SAMPLES = 20_000
PLACES_PER_SIDE = 16


class _Choice(NamedTuple):
    tracks: list[Track]
    start_s: float
    crs: str | None
    place: str


@frozen
class TrackedAnimals(Animals):
    """Animals that follow their GPS fixes in straight lines, in and out of the field.

    The field is laid where the window has the most animal time, to a sixteenth of its side. A
    field that has its own place on Earth stays there.

    Args:
        file: Movebank or plain CSV, or GPX.
        start: The window's start. Without it, the window with the most animal time is taken.
        longest_gap_s: An animal is absent between fixes further apart. By default 6 hours, or
            three times its median interval if that is more.
    """

    file: Path
    start: str | None = None
    longest_gap_s: Positive | None = None

    def tracks(self, world: World) -> list[Track]:
        return self._choice(world).tracks

    def describe(self, world: World) -> dict[str, Any]:
        tracks, start_s, crs, place = self._choice(world)
        world.facts["crs"] = world.facts["crs"] or crs
        names = [track.name for track in tracks]
        logging.getLogger("motefield").warning(
            "%s: took %s to %s, with the field's centre at %s. Animals in it: %s.",
            self.file.name,
            _written(start_s),
            _written(start_s + world.scenario.duration_s),
            place,
            ", ".join(names[:20]) + (f" and {len(names) - 20} more" if names[20:] else ""),
        )
        return {"source": self.file.name, "start": _written(start_s), "centre": place}

    @cached_property
    def _recorded(self) -> tuple[list[Track], bool]:
        """The file's tracks, in seconds since 1970, and whether they are in degrees."""
        read, tracks = read_tracks(self.file), []
        for fixes in read.fixes.partition_by("animal", maintain_order=True):
            if len(fixes) > 1:
                t_s = fixes["time"].dt.epoch("us").to_numpy() / 1e6
                longest_s = self.longest_gap_s or max(USUAL_GAP_S, 3 * np.median(np.diff(t_s)))
                points = fixes.select("x", "y").to_numpy(writable=True)
                if read.geographic:  # so that a leg over the date line is a short one
                    points[:, 0] = np.unwrap(points[:, 0], period=360)
                tracks.append(Track(fixes["animal"][0], t_s, points, np.diff(t_s) > longest_s))
        if not any(track.present.any() for track in tracks):
            raise InputError(f"{self.file}: no animal has two fixes near enough in time to join.")
        return tracks, read.geographic

    @cached_property
    def _choices(self) -> dict[tuple[float, str | None], _Choice]:
        return {}

    def _choice(self, world: World) -> _Choice:
        key = world.scenario.duration_s, world.layout.crs
        if key not in self._choices:
            self._choices[key] = self._choose(*key)
        return self._choices[key]

    def _choose(self, duration_s: float, field_crs: str | None) -> _Choice:
        tracks, geographic = self._recorded
        projection = Projection(field_crs) if field_crs and geographic else None
        if projection:
            tracks = [_projected(track, projection) for track in tracks]
        start_s = self._start_s(tracks, duration_s, fixed_field=projection is not None)
        tracks = [track.within(start_s, start_s + duration_s) for track in tracks]
        tracks = [dataclasses.replace(t, t_s=t.t_s - start_s) for t in tracks if t.present.any()]
        if not tracks:
            first_s = min(track.t_s[0] for track in self._recorded[0])
            last_s = max(track.t_s[-1] for track in self._recorded[0])
            raise InputError(
                f"tracks_start={self.start!r}: {self.file.name} has no animal in that window. Its "
                f"fixes run from {_written(first_s)} to {_written(last_s)}."
            )
        sides_m, middle = self.grid.cell_m * self.grid.cells, self.grid.middle
        if geographic and not projection:
            rough = Projection.around(*np.vstack([track.points for track in tracks]).T)
            x, y = _busiest_place([_projected(track, rough) for track in tracks], sides_m)
            longitude, latitude = np.ravel(rough.to_degrees([x], [y]))
            projection = Projection.centred(longitude, latitude, *middle)
            tracks = [_projected(track, projection) for track in tracks]
        if projection:
            longitude, latitude = np.ravel(projection.to_degrees([middle[0]], [middle[1]]))
            place = f"latitude {latitude:.5f}, longitude {longitude:.5f}"
        else:
            centre = _busiest_place(tracks, sides_m)
            tracks = [dataclasses.replace(t, points=t.points - centre + middle) for t in tracks]
            place = f"the file's x={centre[0]:.0f}, y={centre[1]:.0f}"
        tracks = [track for track in tracks if self.visits_field(track)]
        if not tracks:
            raise InputError(
                f"{self.file.name}: no animal enters the field, at {place}, in the window from "
                f"{_written(start_s)}."
            )
        return _Choice(tracks, start_s, projection.crs if projection else None, place)

    def _start_s(self, tracks: Sequence[Track], duration_s: float, *, fixed_field: bool) -> float:
        if self.start is not None:
            return parse_time(self.start, "tracks_start").timestamp()
        legs = []
        for track in tracks:
            counted = track.present
            if fixed_field:
                inside = self.grid.cell_at(track.points) != OUTSIDE
                counted = counted & (inside[:-1] | inside[1:])
            legs.append(np.column_stack([track.t_s[:-1], track.t_s[1:]])[counted])
        return (
            busiest_window(np.vstack(legs), duration_s) if any(map(len, legs)) else tracks[0].t_s[0]
        )


def busiest_window(legs_s: Floats, duration_s: float) -> float:
    """The start of the window that most of these (from, until) cover; of equals, the most legs."""
    order = np.argsort(legs_s, axis=None, kind="stable")
    t_s = legs_s.ravel()[order]
    animals = np.cumsum(np.where(order % 2, -1, 1))
    so_far_s = np.append(0, np.cumsum(animals[:-1] * np.diff(t_s)))
    starts_s = np.unique(np.append(t_s, np.maximum(t_s - duration_s, t_s[0])))
    ends_s = starts_s + duration_s
    covered_s = np.interp(ends_s, t_s, so_far_s) - np.interp(starts_s, t_s, so_far_s)
    fixes = np.searchsorted(t_s, ends_s) - np.searchsorted(t_s, starts_s)
    return float(starts_s[np.argmax(np.where(covered_s > covered_s.max() - 0.01, fixes, -1))])


def _busiest_place(tracks: Sequence[Track], sides_m: Floats) -> Floats:
    """The centre of the rectangle that holds the most animal time."""
    step_s = sum(np.diff(track.t_s)[track.present].sum() for track in tracks) / SAMPLES
    samples = []
    for track in tracks:
        present_s = np.append(0, np.cumsum(np.diff(track.t_s) * track.present))
        every_s = np.arange(step_s / 2, present_s[-1], step_s)
        samples.append(track.at(np.interp(every_s, present_s, track.t_s)))
    points = np.vstack(samples)
    # Each patch votes for the corners of all rectangles that hold it, so empty land costs nothing.
    patches = np.floor(points / sides_m * PLACES_PER_SIDE) @ [1, 1j]
    occupied, counts = np.unique(patches, return_counts=True)
    reach = np.arange(PLACES_PER_SIDE)
    corners, votes = np.unique(
        occupied[:, None] - (reach[:, None] + 1j * reach).ravel(), return_inverse=True
    )
    offsets = patches - corners[np.bincount(votes.ravel(), counts.repeat(reach.size**2)).argmax()]
    held = points[np.isin(offsets.real, reach) & np.isin(offsets.imag, reach)]
    return (held.min(axis=0) + held.max(axis=0)) / 2  # type: ignore[no-any-return]


def _projected(track: Track, projection: Projection) -> Track:
    return dataclasses.replace(track, points=np.column_stack(projection.to_metres(*track.points.T)))


def _written(t_s: float) -> str:
    return datetime.fromtimestamp(t_s, UTC).isoformat().replace("+00:00", "Z")
