"""What a sweep sends to its workers, and what comes back."""

import uuid
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Workload:
    """All that a child needs for any run of one sweep.

    Args:
        pickled: The scenario, and each case's values.
        inputs: For each case, the file that each parameter names.
        hashes: The user's files, and motefield itself, as they were when the sweep began.
        contents: Those files, for workers that share no disk with the client.
    """

    pickled: bytes
    inputs: list[dict[str, str]]
    hashes: dict[str, str]
    engine_hash: str
    folder: str
    import_path: list[str]
    contents: dict[str, bytes] | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Outcome:
    """A finished run's `Sample` as bytes, or a `failure`. A `fatal` one ends the sweep."""

    sample: bytes | None = None
    failure: str = ""
    bad_input: bool = False
    fatal: bool = False
    notes: tuple[str, ...] = ()
