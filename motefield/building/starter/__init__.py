"""`new`: a working protocol, scenario and test, copied from the templates in this folder."""

from pathlib import Path

from sim.settings import InputError


def new(folder: str | Path) -> list[Path]:
    """Writes protocol.py, scenario.py and test_protocol.py into a folder, and replaces nothing."""
    templates = sorted(Path(__file__).parent.glob("*.j2"))
    targets = {Path(folder) / template.stem: template for template in templates}
    for target in targets:
        if target.exists() or target.is_symlink():
            raise InputError(f"{target} exists already. Choose another folder.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for target, template in targets.items():
            target.write_bytes(template.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    return list(targets)
