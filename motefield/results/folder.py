"""A run's folder: its files, and how one is claimed without losing anything."""

import contextlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sim.settings import InputError
from sim.trace.manifest import MANIFEST, TRACE

SUMMARY = "summary.json"
NODES = "nodes.csv"
TIMELINES = "timelines.csv"
OVERVIEW = "overview.png"
REPORT = "report.html"
RUN_FILES = (MANIFEST, SUMMARY, NODES, TIMELINES, OVERVIEW, REPORT, TRACE)


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        manifest = None
    if not isinstance(manifest, dict) or manifest.get("product") != "motefield":
        cause = f"it has no readable {MANIFEST} of one" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder} is not a motefield run: {cause}.")
    return manifest


@contextlib.contextmanager
def claim(out: Path | None, name: str, *, force: bool = False) -> Iterator[tuple[Path, Path]]:
    """Gives an empty folder to write a run in, and the folder where that run will then be.

    They differ under `force`: the old run stays whole until the new one is. Bad input leaves
    nothing behind; any other failure leaves what was written, marked incomplete.
    """
    target = out or Path("runs") / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    new_parents = [parent for parent in target.absolute().parents if not parent.exists()]
    existed = out is not None and out.exists()
    try:
        work = _claim(out, force) if out else _claim_numbered(target)
    except OSError as error:
        raise InputError(f"Cannot write a run to {target}: {error.strerror}.") from None
    try:
        yield work, out or work
    except InputError:
        _clear(work)
        for created in ([] if existed and work == out else [work]) + new_parents:
            with contextlib.suppress(OSError):
                created.rmdir()
        raise
    if out and work != out:
        _clear(out)
        for file in sorted(work.iterdir(), key=lambda file: file.name == MANIFEST):
            file.replace(out / file.name)
        work.rmdir()


def _claim(out: Path, force: bool) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    if not any(out.iterdir()):
        (out / MANIFEST).touch(exist_ok=False)  # of two runs started together, one fails here
        return out
    if not force:
        raise InputError(
            f"{out} is not empty. Choose another folder, or replace a run with --force."
        )
    try:
        read_manifest(out)
    except InputError:
        raise InputError(f"{out} is not a motefield run, so --force leaves it alone.") from None
    return Path(tempfile.mkdtemp(prefix="replacement-", dir=out))


def _claim_numbered(stem: Path) -> Path:
    stem.parent.mkdir(parents=True, exist_ok=True)
    folder, number = stem, 1
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
            folder = stem.with_name(f"{stem.name}-{number}")
        else:
            return folder


def _clear(folder: Path) -> None:
    """Removes a run's own files, the manifest first, and none that the user has added."""
    for file in (folder / name for name in RUN_FILES):
        if file.is_dir():
            shutil.rmtree(file)
        else:
            file.unlink(missing_ok=True)
