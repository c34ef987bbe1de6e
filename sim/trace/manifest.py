"""What a simulation writes beside its trace."""

import json
import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

FORMAT = 2
MANIFEST = "manifest.json"
TRACE = "trace"

_PACKAGES = ("motefield", "simpy", "numpy", "numba", "scipy", "networkx", "polars")


@cache
def package_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def new_manifest(origin: Mapping[str, Any], seed: int, trace: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "product": "motefield",
        "complete": False,
        "scenario": "custom",
        "parameters": {},
        **origin,
        "seed": seed,
        "trace": trace,
        "versions": package_versions(),
        "cpu_s": {},
    }


def write_json(file: Path, content: object) -> None:
    """Writes a file whole or not at all."""
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")
    draft.replace(file)
