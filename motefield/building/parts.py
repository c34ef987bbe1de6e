"""The settings of any part, a user's own included, and copies of a part with other settings."""

import copy
import dataclasses
import functools
import inspect
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic.dataclasses import is_pydantic_dataclass

from motefield.building.parameter import REQUIRED, Parameter, documented
from protocols.localization.ranging import Constant
from sim.node import Protocol
from sim.world.deployment import Deployment
from sim.world.world import Part

T = TypeVar("T")


def is_part(value: object) -> bool:
    bases = Protocol | Part | Deployment | Constant
    return isinstance(value, bases) or is_pydantic_dataclass(type(value))


def settings_of(part: object) -> dict[str, Parameter]:
    """What its constructor takes and it keeps, and the plain values in a user's class body.

    Each `default` is the present value.
    """
    cls: Any = type(part)
    meanings = {
        name: meaning
        for base in cls.__mro__[::-1]
        for name, meaning in documented(inspect.cleandoc(base.__doc__ or "")).items()
    }
    return {
        name: Parameter.of(name, hint, getattr(part, name), meanings.get(name))
        for name, hint in (_class_attributes(cls) | _arguments(cls)).items()
        if hasattr(part, name) and name not in _hidden(cls)
    }


def with_settings(part: T, changes: Mapping[str, object]) -> T:
    """Constructed anew where that is possible, so that it checks and derives what it would."""
    cls: Any = type(part)
    arguments = _arguments(cls)
    if all(hasattr(part, name) for name in arguments):
        new = cls(**{name: changes.get(name, getattr(part, name)) for name in arguments})
        later = {
            name: value
            for name, value in getattr(part, "__dict__", {}).items()
            if name not in vars(new)
            and not isinstance(getattr(cls, name, None), functools.cached_property)
        }
        changes = later | {name: changes[name] for name in changes if name not in arguments}
    else:
        new = copy.copy(part)
    for name, value in changes.items():
        object.__setattr__(new, name, value)
    return new  # type: ignore[no-any-return]


@functools.cache
def _arguments(cls: Any) -> dict[str, Any]:
    """The constructor's parameters, with their types."""
    maker = next(base for base in cls.__mro__ if "__init__" in vars(base))
    if maker is object:
        return {}
    if "__dataclass_fields__" in vars(maker):
        hints = _hints(maker)
        return {f.name: hints.get(f.name, REQUIRED) for f in dataclasses.fields(maker) if f.init}
    hints = _hints(maker.__init__)
    _, *names = inspect.signature(maker.__init__).parameters
    return {name: hints.get(name, REQUIRED) for name in names}


@functools.cache
def _class_attributes(cls: Any) -> dict[str, Any]:
    found = {}
    for base in cls.__mro__[::-1]:
        if base.__module__.partition(".")[0] not in ("builtins", "sim", "protocols", "motefield"):
            hints = _hints(base)
            for name, value in vars(base).items():
                if not name.startswith("_") and type(value) in (bool, int, float, str):
                    hint = hints.get(name, REQUIRED)
                    origin: object = typing.get_origin(hint)
                    found[name] = REQUIRED if origin is typing.ClassVar else hint
    return found


def _hints(annotated: object) -> dict[str, Any]:
    try:
        return typing.get_type_hints(annotated, include_extras=True)
    except NameError:  # a name that only a type checker imports; the values then give the types
        return {}


def _hidden(cls: Any) -> set[str]:
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return {field.name for field in fields if field.metadata.get("setting") is False}
