"""Any setting of any part by its path, such as `router.tries` or `Lpl.period_s`."""

import contextlib
import dataclasses
import difflib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

from motefield.building.parameter import Parameter
from motefield.building.parts import is_part, settings_of, with_settings
from protocols.clustering.clustering import Clustering
from protocols.collection.planners.planner import Planner
from protocols.links.beacons import Beacons
from protocols.localizer import Localizer
from protocols.mac.mac import Mac
from protocols.routing.router import Router
from protocols.traffic import Traffic
from sim.node.hardware import Hardware
from sim.radio.channel import Channel
from sim.radio.profiles import RadioProfile
from sim.scenario import Scenario
from sim.settings import InputError
from sim.world.animals import Animals
from sim.world.deployment import Deployment
from sim.world.flight import Uav
from sim.world.movement import RandomWaypoint
from sim.world.world import Part

T = TypeVar("T")

KINDS: dict[str, type] = {
    "radio": RadioProfile,
    "channel": Channel,
    "hardware": Hardware,
    "mac": Mac,
    "beacons": Beacons,
    "localizer": Localizer,
    "clustering": Clustering,
    "router": Router,
    "traffic": Traffic,
    "planner": Planner,
    "uav": Uav,
    "animals": Animals,
    "movement": RandomWaypoint,
}

_pending: ContextVar[Mapping[str, object] | None] = ContextVar("paths", default=None)


def is_path(name: str) -> bool:
    return "." in name


def all_paths(scenario: Scenario) -> dict[str, Parameter]:
    """Each setting under its usual path: its part's kind or, if it has none, its class's name."""
    found: dict[str, Parameter] = {}
    for part in _parts_in(_contents(scenario)):
        kinds = [kind for kind, base in KINDS.items() if isinstance(part, base)]
        for path, setting in _below(next(iter(kinds), type(part).__name__), part):
            found.setdefault(path, setting)
    order = {kind: place for place, kind in enumerate(KINDS)}
    return dict(sorted(found.items(), key=lambda it: order.get(it[0].split(".")[0], len(order))))


def setting_at(scenario: Scenario, path: str) -> Parameter | None:
    head, *names = path.split(".")
    for part in _parts_in(_contents(scenario), nested=True):
        if _answers_to(part, head) and (setting := _follow(part, names)):
            return dataclasses.replace(setting, name=path)
    return None


def is_of_the_world(scenario: Scenario, path: str) -> bool:
    """Whether it changes what is so, and not only what a protocol does or is told."""
    head, *names = path.split(".")
    parts = (p for p in _parts_in(_contents(scenario), nested=True) if _answers_to(p, head))
    return "grid" in names or any(isinstance(p, Part | Deployment | Channel) for p in parts)


def unknown_path(scenario: Scenario, path: str) -> InputError:
    known = list(all_paths(scenario))
    head, *_, last = path.split(".")
    parts = _parts_in(_contents(scenario), nested=True)
    named = [part for part in parts if _answers_to(part, head)]
    own = [f"{head}.{name}" for part in named for name in settings_of(part)]
    namesakes = [other for other in known if other.endswith(f".{last}")]
    nearest = (
        difflib.get_close_matches(path, own, 1, 0.85)
        or difflib.get_close_matches(path, namesakes, 1, 0)
        or difflib.get_close_matches(path, [*own, *known], 1)
    )
    cause = f"this scenario has no {head}"
    if named:
        cause = f"{type(named[0]).__name__} has {', '.join(settings_of(named[0])) or 'no settings'}"
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return InputError(
        f"Unknown setting '{path}'.{hint} Here {cause}; `list --all` gives every path."
    )


@contextlib.contextmanager
def building_with(paths: Mapping[str, object]) -> Iterator[None]:
    """Meanwhile `as_it_will_be` knows of these settings."""
    token = _pending.set(paths)
    try:
        yield
    finally:
        _pending.reset(token)


def as_it_will_be(channel: Channel, radio: RadioProfile) -> tuple[Channel, RadioProfile]:
    """These two with the user's settings, for what a scenario derives from them as it is built."""
    editor = _Editor(_pending.get() or {})
    return editor.air(channel, radio)


def edited(part: T) -> T:
    """Likewise for any other part."""
    return _Editor(_pending.get() or {}).edited(part)  # type: ignore[no-any-return]


def applied(scenario: Scenario, paths: Mapping[str, object]) -> Scenario:
    if not paths:
        return scenario
    editor = _Editor(paths)
    changes = {name: editor.edited(value) for name, value in _contents(scenario).items()}
    changes["channel"], changes["radio"] = editor.air(scenario.channel, scenario.radio)
    return dataclasses.replace(scenario, **changes)


class _Editor:
    """Copies what it changes, each object once, so that shared parts stay shared."""

    def __init__(self, paths: Mapping[str, object]) -> None:
        self._paths = paths
        self._done: dict[int, tuple[object, Any]] = {}

    def air(self, channel: Channel, radio: RadioProfile) -> tuple[Channel, RadioProfile]:
        """Another radio meets the same loss, and so reaches nearer or farther."""
        new_channel, new_radio = self.edited(channel), self.edited(radio)
        return new_channel if new_radio is radio else new_channel.keeping_loss(radio), new_radio

    def edited(self, value: Any) -> Any:
        if id(value) not in self._done:
            self._done[id(value)] = value, self._edit(value)
        return self._done[id(value)][1]

    def _edit(self, value: Any) -> Any:
        if is_part(value):
            own = {
                path: tuple(path.split(".")[1:])
                for path in self._paths
                if _answers_to(value, path.partition(".")[0])
            }
            return self._set(value, own)
        if not _holds_parts(value):
            return value
        items = list(value.values() if isinstance(value, Mapping) else value)
        edited = [self.edited(item) for item in items]
        if all(new is old for new, old in zip(edited, items, strict=True)):
            return value
        return dict(zip(value, edited, strict=True)) if isinstance(value, Mapping) else edited

    def _set(self, part: Any, paths: Mapping[str, tuple[str, ...]]) -> Any:
        settings, changes = settings_of(part), {}
        for name, setting in settings.items():  # first, so that others that hold it follow
            inner = setting.default
            deeper = {p: names[1:] for p, names in paths.items() if names[0] == name and names[1:]}
            if deeper and is_part(inner):
                self._done[id(inner)] = inner, self._set(self.edited(inner), deeper)
        for name, setting in settings.items():
            value = self.edited(setting.default)
            for path in (path for path, names in paths.items() if names == (name,)):
                value = dataclasses.replace(setting, name=path).checked(self._paths[path])
            if value is not setting.default:
                changes[name] = value
        return with_settings(part, changes) if changes else part


def _contents(scenario: Scenario) -> dict[str, Any]:
    return {field.name: getattr(scenario, field.name) for field in dataclasses.fields(scenario)}


def _answers_to(part: object, head: str) -> bool:
    if head in KINDS:
        return isinstance(part, KINDS[head])
    return any(base.__name__ == head for base in type(part).__mro__[:-1])


def _holds_parts(value: object) -> bool:
    """Lists of parts have one in front, which spares a walk over a table of links."""
    if isinstance(value, Mapping):
        return any(is_part(item) or _holds_parts(item) for item in value.values())
    return isinstance(value, list | tuple) and bool(value) and is_part(value[0])


def _parts_in(value: Any, *, nested: bool = False) -> Iterator[object]:
    """Those that have a path of their own; with `nested`, also those that are a part's setting."""
    if is_part(value):
        yield value
        for setting in settings_of(value).values():
            inner = setting.default
            if nested or not is_part(inner) or isinstance(inner, tuple(KINDS.values())):
                yield from _parts_in(inner, nested=nested)
    elif _holds_parts(value):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts_in(item, nested=nested)


def _below(path: str, part: object) -> Iterator[tuple[str, Parameter]]:
    for name, setting in settings_of(part).items():
        value = setting.default
        if not is_part(value) and not _holds_parts(value):
            yield f"{path}.{name}", setting
        elif is_part(value) and not isinstance(value, tuple(KINDS.values())):
            yield from _below(f"{path}.{name}", value)


def _follow(part: object, names: list[str]) -> Parameter | None:
    setting = settings_of(part).get(names[0]) if is_part(part) else None
    return _follow(setting.default, names[1:]) if setting and names[1:] else setting
