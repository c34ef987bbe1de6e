"""Tells one build of motefield from another."""

import functools
import hashlib

from motefield.floors import ROOT

_DECISIVE = ("sim", "protocols", "scenarios", "motefield/building", "motefield/files")


@functools.cache
def engine_hash() -> str:
    """A hash of the code that decides a run's results."""
    folders = *_DECISIVE, "motefield/results/metrics"
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    texts = sorted(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256("".join(texts).encode()).hexdigest()
