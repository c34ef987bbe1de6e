"""Public names: studies."""

__all__: list[str] = []
