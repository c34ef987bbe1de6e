"""Fills a sweep's folder: each run as it finishes, and the tables and figures made from them."""

import contextlib
import logging
import time
from pathlib import Path

import polars as pl

from motefield.files.csv_out import write_csv
from motefield.results.folder import TIMELINES
from motefield.studies.comparison import Comparison, Entry
from motefield.studies.folder import files as files
from motefield.studies.folder.reading import Sweep
from motefield.studies.statistics.curves import Curves, are_numbers
from motefield.studies.statistics.headlines import headline_keys
from motefield.studies.statistics.samples import as_text, differing
from sim.settings import InputError

MOST_CASES_WITH_TIMELINES = 500
MOST_CASES_OVERLAID = 16
LEAST_REFRESH_S = 5

log = logging.getLogger("motefield")


class SweepWriter:
    """Takes up a claimed folder, whose finished runs count as far as the manifest asks for them."""

    def __init__(self, out: Path, manifest: files.Manifest, earlier: files.Manifest | None) -> None:
        if earlier:
            _refuse_mixing(out, earlier, manifest)
        manifest.save(out)
        (out / files.RUNS).mkdir(exist_ok=True)
        for name in files.DERIVED:
            (out / name).unlink(missing_ok=True)
        self.sweep = Sweep(out, partial=True)
        self._refresh_at_s = 0.0
        self._refresh()
        if self.sweep.samples:
            log.info(f"Resuming: {self.sweep.state}.")
        stored = len(list((out / files.RUNS).glob("[0-9a-f]*-*.parquet")))
        if (others := stored - len(self.sweep.samples)) > 0:
            log.warning(f"{others:,} earlier runs are not part of this sweep. They stay in {out}.")

    def add(self, row: int, sample: bytes) -> None:
        file = self.sweep.manifest.file(self.sweep.folder, row)
        files.write_whole(file, lambda draft: draft.write_bytes(sample))
        self.sweep.load(row)
        self._refresh()

    def fail(self, row: int, cause: str) -> None:
        self.sweep.manifest.failures[row] = cause
        self._refresh()

    def write_tables(self) -> None:
        self.sweep.manifest.save(self.sweep.folder)
        self._write(files.RESULTS, self.sweep.results)
        self._write(files.AGGREGATE, self.sweep.aggregate)
        if self.sweep.manifest.failures:
            self._write(files.FAILURES, self.sweep.failures)

    def finish(self, *, figures: bool) -> None:
        sweep = self.sweep
        self.write_tables()
        if len(sweep.manifest.cases) > MOST_CASES_WITH_TIMELINES:
            log.info(f"The cases are too many for {TIMELINES}; each run's are in {files.RUNS}/.")
        elif sweep.samples:
            self._write(TIMELINES, sweep.mean_timelines)
        if len(sweep.samples) == len(sweep.manifest.rows):
            if figures:
                self._draw()
            sweep.manifest.complete = True
            sweep.manifest.save(sweep.folder)

    def _refresh(self) -> None:
        """Keeps the tables of a long sweep current, for a fiftieth of its time at most."""
        if (start_s := time.monotonic()) >= self._refresh_at_s:
            self.write_tables()
            self._refresh_at_s = start_s + max(LEAST_REFRESH_S, 50 * (time.monotonic() - start_s))

    def _write(self, name: str, table: pl.DataFrame) -> None:
        files.write_whole(self.sweep.folder / name, lambda draft: write_csv(table, draft))

    def _draw(self) -> None:
        from motefield.results.figures.style import save
        from motefield.studies.figures.curves import curves_figure

        groups, folder = self.sweep.groups, self.sweep.folder
        if len(groups) <= MOST_CASES_OVERLAID:
            entries = [Entry(group, self.sweep.manifest.scenario) for group in groups]
            overlay = Comparison(entries).figure
            files.write_whole(folder / files.TIMELINES_FIGURE, lambda draft: save(overlay, draft))
        if not (names := differing(groups)):
            return
        x = max(names, key=lambda name: _suits_an_axis([g.parameters[name] for g in groups]))
        with contextlib.suppress(InputError):  # too many curves to draw
            panels = curves_figure(Curves.of(groups, x), headline_keys(groups))
            files.write_whole(folder / files.SUMMARY_FIGURE, lambda draft: save(panels, draft))


def _suits_an_axis(values: list[object]) -> tuple[bool, int]:
    return are_numbers(values), len(set(map(as_text, values)))


def _refuse_mixing(out: Path, earlier: files.Manifest, new: files.Manifest) -> None:
    """Keys already keep other runs out of the tables; this tells the user, before any work."""
    stored = {file.name.partition("-")[0] for file in (out / files.RUNS).glob("*.parquet")}
    finished = [case for case in earlier.cases if case.key in stored]
    if not finished:
        return

    def refuse(cause: str) -> None:
        raise InputError(
            f"{out} holds runs {cause}, which must not mix with new ones. Choose another folder."
        )

    if earlier.scenario != new.scenario:
        refuse(f"of {earlier.scenario}")
    current = new.sources | {k: v for case in new.cases for k, v in case.sources.items()}
    for sources in (earlier.sources, *(case.sources for case in finished)):
        for name, digest in sources.items():
            if current.get(name, digest) != digest:
                refuse(f"from before {name} changed")
    if {case.key for case in finished} & {case.key for case in new.cases}:
        return
    for name, value in earlier.parameters.items():
        if new.parameters.get(name, value) != value:
            refuse(f"with {name}={as_text(value)}")
    if sorted(earlier.sources.values()) != sorted(new.sources.values()):
        refuse("of another script or input")
