"""Public names: networks."""

__all__: list[str] = []
