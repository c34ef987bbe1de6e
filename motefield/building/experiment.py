"""A scenario function, its parameters, and the checking of values for them."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import docstring_parser
import pydantic
from pydantic.fields import FieldInfo

from motefield.building.scripts import bundled, file_hash, find_script, load, own_script
from sim.scenario import Scenario
from sim.settings import VALIDATION, InputError, complaint, unknown

ScenarioSource = str | Path | Callable[..., Scenario]

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: object
    meaning: str

    @functools.cached_property
    def _adapter(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(tuple[self.annotation], config=VALIDATION)  # type: ignore[name-defined]

    def checked(self, value: object) -> object:
        """The value in the parameter's type. Text is parsed, and "none" is None where allowed."""
        adapter = self._adapter
        if isinstance(value, str) and value.strip().lower() in ("", "none", "null"):
            try:
                return adapter.validate_python((None,))[0]
            except pydantic.ValidationError:
                pass
        try:
            return adapter.validate_python((value,))[0]
        except pydantic.ValidationError as error:
            raise complaint(error, self.name) from None


class Experiment:
    """A bundled name, a script's path or a function, as something that can be run."""

    def __init__(self, source: ScenarioSource) -> None:
        if callable(source):
            self.function = source
            file = Path(getattr(source, "__globals__", {}).get("__file__", ""))
            self.script = file.resolve() if file.is_file() else None
        else:
            self.script = find_script(source).resolve()
            self.function = load(self.script, "scenario")
        own_name = getattr(self.function, "__name__", "custom")
        self.name = self.script.stem if self.script and own_name == "scenario" else own_name
        self.parameters = _parameters(self.function)

    def parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise unknown("parameter", name, self.parameters)
        return self.parameters[name]

    def values(self, given: Mapping[str, object]) -> dict[str, object]:
        """Every parameter's checked value."""
        values = {name: parameter.default for name, parameter in self.parameters.items()}
        values |= {name: self.parameter(name).checked(value) for name, value in given.items()}
        for name, value in values.items():
            if value is REQUIRED:
                raise InputError(f"{self.name} needs {name}: give it with --set {name}=...")
            if (file := input_file(value)) and not file.is_file():
                raise InputError(f"{name}: {file} is not a file.")
        return values

    def build(self, values: Mapping[str, object]) -> Scenario:
        scenario = self.function(**values)
        if not isinstance(scenario, Scenario):
            raise InputError(f"{self.name}: the scenario function must return a Scenario.")
        return scenario

    def origin(self, values: Mapping[str, object]) -> dict[str, object]:
        """What the manifest says of where a run came from."""
        inputs = {name: file for name, value in values.items() if (file := input_file(value))}
        is_bundled = self.script in bundled().values()
        return {
            "scenario": self.name,
            "script": None if is_bundled or not self.script else str(self.script),
            "script_sha256": file_hash(self.script) if self.script else None,
            "parameters": {name: plain(value) for name, value in values.items()},
            "inputs": {
                name: {"path": str(file.resolve()), "sha256": file_hash(file)}
                for name, file in inputs.items()
            },
        }


def input_file(value: object) -> Path | None:
    """The file that a parameter's value stands for or draws on."""
    return value if isinstance(value, Path) else own_script(value)


def plain(value: object) -> object:
    """A value as JSON can hold it, the same in every process."""
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if callable(value) and hasattr(value, "__qualname__"):
        return value.__qualname__
    if type(value).__repr__ is object.__repr__ and not dataclasses.is_dataclass(value):
        return f"{type(value).__qualname__}({vars(value)})"
    return str(value)


def _parameters(function: Callable[..., Scenario]) -> dict[str, Parameter]:
    hints = typing.get_type_hints(function, include_extras=True)
    documented = {
        entry.arg_name: " ".join((entry.description or "").split())
        for entry in docstring_parser.parse(function.__doc__ or "").params
    }
    parameters = {}
    for name, declared in inspect.signature(function).parameters.items():
        default = declared.default
        hint = hints.get(name, type(default) if type(default) in (bool, int, float, str) else Any)
        notes = typing.get_args(hint) if typing.get_origin(hint) is Annotated else ()
        described = [note.description for note in notes if isinstance(note, FieldInfo)]
        meaning = documented.get(name) or next(filter(None, described[::-1]), "")
        parameters[name] = Parameter(name, hint, default, meaning)
    return parameters
