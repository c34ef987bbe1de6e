"""Public names: inspection."""

__all__: list[str] = []
