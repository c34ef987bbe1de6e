"""Public names: localization."""

__all__: list[str] = []
