"""How event kinds and reasons are declared."""

COMMON_COLUMNS: dict[str, type] = {
    "t_us": int,
    "node": int,
    "kind": str,
    "packet": int,
    "peer": int,
    "reason": str,
}


class Reason(str):
    """Why something was lost or refused. It is its name, and knows the words that explain it."""

    meaning: str

    def __new__(cls, name: str, meaning: str) -> "Reason":
        reason = super().__new__(cls, name)
        reason.meaning = meaning
        return reason

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.meaning


class Kind:
    """A kind of event, and its columns beside `t_us` and `node`: int, float, str or bool.

    Example: `ALARM = Kind("alarm", "A reading passed the limit.", level=float)`.
    """

    def __init__(self, name: str, meaning: str, /, **columns: type) -> None:
        for column, column_type in columns.items():
            if column in ("t_us", "node", "kind") or column_type not in (int, float, str, bool):
                raise ValueError(
                    f"Event '{name}' cannot have the column {column}={column_type!r}: t_us, node "
                    "and kind are taken, and a type is int, float, str or bool"
                )
        self.name = name
        self.meaning = meaning
        self.columns = columns

    def contradicts(self, other: "Kind") -> bool:
        """Whether one trace cannot hold both."""
        if self.name == other.name:
            return list(self.columns.items()) != list(other.columns.items())
        return any(other.columns.get(name, of) is not of for name, of in self.columns.items())
