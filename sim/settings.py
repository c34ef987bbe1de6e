"""Validated settings, and the error that bad input raises."""

import difflib
import functools
from collections.abc import Iterable
from dataclasses import fields
from typing import Annotated, Any, TypeVar, dataclass_transform

import pydantic
from pydantic import ConfigDict, Field

T = TypeVar("T")

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Metres = Annotated[float, Field(ge=0, le=1e7)]
LossDb = Annotated[float, Field(ge=0, le=300)]
Count = Annotated[int, Field(ge=0)]
PositiveCount = Annotated[int, Field(ge=1)]

VALIDATION = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True, extra="forbid")


class InputError(ValueError):
    """A parameter or file is wrong. The message is all that the user needs to see."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Choose from: {', '.join(names) or 'none'}.")


def complaint(error: pydantic.ValidationError, name: str) -> InputError:
    """The first of pydantic's findings, as one line about the value called `name`."""
    finding = error.errors()[0]
    cause = finding["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if finding["type"] == "missing":
        return InputError(f"{name} is required.")
    if isinstance(finding.get("ctx", {}).get("error"), InputError):
        return InputError(cause)
    return InputError(f"{name}={finding['input']!r}: {cause}.")


def _validated(cls: type[T], *, frozen: bool) -> type[T]:
    checked: Any = pydantic.dataclasses.dataclass(config=VALIDATION, frozen=frozen, eq=False)(cls)
    validate = checked.__init__

    @functools.wraps(validate)
    def init(self: T, *args: object, **kwargs: object) -> None:
        try:
            validate(self, *args, **kwargs)
        except pydantic.ValidationError as error:
            where = next(iter(error.errors()[0]["loc"]), "")
            positional = [field.name for field in fields(checked) if not field.kw_only]
            name = dict[object, str](enumerate(positional)).get(where, where)
            raise complaint(error, f"{cls.__name__}: {name}") from None

    checked.__init__ = init
    return checked  # type: ignore[no-any-return]


@dataclass_transform(eq_default=False)
def settings(cls: type[T]) -> type[T]:
    """Makes a dataclass whose fields are checked on construction. For protocols."""
    return _validated(cls, frozen=False)


@dataclass_transform(eq_default=False, frozen_default=True)
def frozen(cls: type[T]) -> type[T]:
    """Like `settings`, and immutable. For the parts of a world."""
    return _validated(cls, frozen=True)
