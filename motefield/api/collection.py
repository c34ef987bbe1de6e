"""Public names: collection."""

__all__: list[str] = []
