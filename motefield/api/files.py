"""Public names: files."""

__all__: list[str] = []
