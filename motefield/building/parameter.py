"""A parameter of a scenario, or a setting of a part: its type, its default and its meaning."""

import functools
import inspect
import typing
from dataclasses import dataclass
from typing import Annotated, Any

import docstring_parser
import pydantic
from pydantic.fields import FieldInfo

from sim.settings import VALIDATION, complaint

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: object
    meaning: str

    @classmethod
    def of(cls, name: str, hint: Any, default: object, documented: str | None) -> "Parameter":
        """Without a hint, a plain default gives the type. A type can carry the meaning."""
        if hint is REQUIRED:
            hint = type(default) if type(default) in (bool, int, float, str) else Any
        notes = typing.get_args(hint) if typing.get_origin(hint) is Annotated else ()
        described = [note.description for note in notes if isinstance(note, FieldInfo)]
        return cls(name, hint, default, documented or next(filter(None, described[::-1]), ""))

    @functools.cached_property
    def _adapter(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(tuple[self.annotation], config=VALIDATION)  # type: ignore[name-defined]

    def checked(self, value: object) -> object:
        """The value in the parameter's type.

        Text is parsed: "none" is None where that is allowed, and "a,b" a list where one is needed.
        """
        readings = [value]
        if isinstance(value, str):
            is_none = value.strip().lower() in ("", "none", "null")
            items = [] if is_none else [item.strip() for item in value.split(",")]
            readings = [*[None] * is_none, value, items]
        errors = []
        for reading in readings:
            try:
                return self._adapter.validate_python((reading,))[0]
            except pydantic.ValidationError as error:
                errors += [error] if reading is value else []
        raise complaint(errors[0], self.name)


@functools.cache
def documented(docstring: str | None) -> dict[str, str]:
    """The meanings under a docstring's `Args:`."""
    return {
        entry.arg_name: " ".join((entry.description or "").split())
        for entry in docstring_parser.parse(docstring or "").params
    }
