"""A sweep's files, and how its folder is claimed without losing anything."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import locket
import pydantic

from motefield.results.folder import TIMELINES
from sim.settings import InputError
from sim.trace.manifest import MANIFEST, write_json

FORMAT = 2
PRODUCT = "motefield sweep"
RUNS = "runs"
LOCK = "sweep.lock"
RESULTS = "results.csv"
AGGREGATE = "aggregate.csv"
FAILURES = "failures.csv"
SUMMARY_FIGURE = "summary.png"
TIMELINES_FIGURE = "timelines.png"
DERIVED = (RESULTS, AGGREGATE, FAILURES, TIMELINES, SUMMARY_FIGURE, TIMELINES_FIGURE)


class Case(pydantic.BaseModel):
    """One set of parameters.

    Args:
        key: A hash of all that decides its runs but their seeds. It names their files.
        values: The parameters that the sweep varies.
        inputs: The file that each parameter names, if it names one.
        sources: The hash of each file or object that those parameters draw on.
    """

    key: Annotated[str, pydantic.Field(pattern="^[0-9a-f]+$")]
    values: dict[str, Any]
    inputs: dict[str, str]
    sources: dict[str, str]

    def file(self, folder: Path, seed: int) -> Path:
        return folder / RUNS / f"{self.key}-{seed}.parquet"


class Manifest(pydantic.BaseModel):
    """Rows count from 1, through the seeds of the first case and then those of the next.

    Args:
        parameters: The parameters that stay fixed, defaults included.
        sources: The hash of each file or object that all runs draw on.
        failures: What went wrong in each row that failed.
    """

    format: int = FORMAT
    product: str = PRODUCT
    complete: bool = False
    scenario: str
    script: str | None
    parameters: dict[str, Any]
    varied: list[str]
    seeds: Annotated[list[int], pydantic.Field(min_length=1)]
    sources: dict[str, str]
    versions: dict[str, str]
    failures: dict[int, str] = {}
    cases: list[Case]

    @property
    def rows(self) -> range:
        return range(1, len(self.cases) * len(self.seeds) + 1)

    def place(self, row: int) -> tuple[int, int]:
        """A row's case, as an index, and its seed."""
        case, seed = divmod(row - 1, len(self.seeds))
        return case, self.seeds[seed]

    def file(self, folder: Path, row: int) -> Path:
        case, seed = self.place(row)
        return self.cases[case].file(folder, seed)

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self.model_dump())


def is_sweep(folder: Path) -> bool:
    return _stored(folder) is not None


def read_manifest(folder: Path) -> Manifest:
    stored = _stored(folder)
    if stored is None:
        cause = f"it has no readable {MANIFEST} of one" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder} is not a motefield sweep: {cause}.")
    if stored.get("format") not in range(1, FORMAT + 1):
        raise InputError(
            f"{folder} has format {stored.get('format')}, and this motefield reads formats "
            f"1 to {FORMAT}. Upgrade motefield to open it."
        )
    try:
        return Manifest(**stored)
    except pydantic.ValidationError as error:
        raise InputError(f"{folder / MANIFEST} is damaged at {error.errors()[0]['loc']}.") from None


def write_whole(file: Path, write: Callable[[Path], object]) -> None:
    """Lets `write` fill a draft, which then replaces the file."""
    draft = file.with_stem(f"~{file.stem}")
    try:
        write(draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def claim(out: Path) -> Iterator[Manifest | None]:
    """Locks a new, empty or sweep's folder, and gives the manifest that it holds.

    Bad input leaves a folder that was new or empty as it was.
    """
    created = [
        folder for folder in (out.absolute(), *out.absolute().parents) if not folder.exists()
    ]
    try:
        out.mkdir(parents=True, exist_ok=True)
        if not (is_sweep(out) or _is_blank(out)):
            raise InputError(f"{out} is not empty, and holds no sweep. Choose another folder.")
        lock = locket.lock_file(out.resolve() / LOCK, timeout=0)
        lock.acquire()
    except OSError as error:
        raise InputError(f"Cannot write a sweep to {out}: {error.strerror}.") from None
    except locket.LockError:
        raise InputError(f"Another sweep is writing to {out}. Wait, or choose another.") from None
    earlier = (out / MANIFEST).exists()
    try:
        try:
            yield read_manifest(out) if earlier else None
        finally:
            lock.release()
    except InputError:
        if not earlier and not any((out / RUNS).glob("*")):
            for name in (*DERIVED, MANIFEST, LOCK):
                (out / name).unlink(missing_ok=True)
            for folder in (out / RUNS, *created):
                with contextlib.suppress(OSError):
                    folder.rmdir()
        raise


def _is_blank(folder: Path) -> bool:
    """Empty, but for what a sweep makes before its manifest."""
    names = {file.name for file in folder.iterdir()}
    return not names or (LOCK in names and names <= {LOCK, "manifest.draft"})


def _stored(folder: Path) -> dict[str, Any] | None:
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return stored if isinstance(stored, dict) and stored.get("product") == PRODUCT else None
