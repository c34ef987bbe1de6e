"""Parameters that several scenarios share, declared once as the fields of a group."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sim.scenario import Scenario

INTERNAL = {"parameter": False}


@dataclass(frozen=True, kw_only=True)
class Group:
    """Subclass it as a frozen dataclass. `fixed` names fields that are not to be parameters."""

    fixed: tuple[str, ...] = dataclasses.field(default=(), metadata=INTERNAL)

    def parameters(self) -> list[inspect.Parameter]:
        hints = typing.get_type_hints(type(self), include_extras=True)
        return [
            inspect.Parameter(
                field.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=getattr(self, field.name),
                annotation=hints[field.name],
            )
            for field in dataclasses.fields(self)
            if field.metadata != INTERNAL and field.name not in self.fixed
        ]


def with_groups(function: Callable[..., Scenario]) -> Callable[..., Scenario]:
    """Lets a scenario take a group's fields as its own parameters.

    A parameter whose default is a group, such as `site: Site = Site(nodes=50)`, is replaced by
    that group's fields, with its values as their defaults. Groups share a name that both have.
    """
    declared = inspect.signature(function).parameters.values()
    groups = {own.name: own.default for own in declared if isinstance(own.default, Group)}
    hints = typing.get_type_hints(function, include_extras=True)
    flat: dict[str, inspect.Parameter] = {}
    for own in declared:
        plain = own.replace(kind=own.KEYWORD_ONLY, annotation=hints.get(own.name, own.empty))
        for parameter in groups[own.name].parameters() if own.name in groups else [plain]:
            flat.setdefault(parameter.name, parameter)
    signature = inspect.Signature(list(flat.values()))
    shared = {name: [p.name for p in group.parameters()] for name, group in groups.items()}
    others = [own.name for own in declared if own.name not in groups]

    @functools.wraps(function)
    def scenario(**given: Any) -> Scenario:
        bound = signature.bind(**given)
        bound.apply_defaults()
        values = bound.arguments
        filled = {
            name: dataclasses.replace(group, **{field: values[field] for field in shared[name]})
            for name, group in groups.items()
        }
        return function(**filled, **{name: values[name] for name in others})

    scenario.__signature__ = signature  # type: ignore[attr-defined]
    scenario.__annotations__ = {
        n: p.annotation for n, p in flat.items() if p.annotation is not p.empty
    }
    return scenario
