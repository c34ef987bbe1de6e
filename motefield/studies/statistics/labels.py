"""The user's own words for methods, in place of their names."""

from collections.abc import Iterable, Mapping, Sequence

from motefield.studies.statistics.samples import Group, as_text
from sim.settings import InputError, unknown


class Labels:
    """Gives a name's text, or the name itself if it has none."""

    def __init__(self, texts: Mapping[str, str] | None = None) -> None:
        self.texts = dict(texts or {})
        self._labelled: set[str] = set()  # the parameters with a value that has a text

    @classmethod
    def checked(
        cls,
        given: Mapping[str, str] | None,
        groups: Sequence[Group],
        varied: Sequence[str],
        others: Iterable[str] = (),
    ) -> "Labels":
        """Each name must be a value of a varied parameter, or one of the `others`."""
        if not isinstance(given, Mapping | None):
            raise InputError("labels must map names to texts, as in {'gwo': 'GWO'}.")
        values = [g.parameters[name] for name in varied for g in groups if name in g.parameters]
        known = dict.fromkeys([*map(as_text, values), *others])
        texts = {as_text(name): " ".join(str(text).split()) for name, text in (given or {}).items()}
        for name, text in texts.items():
            if name not in known:
                raise unknown("name to label", name, known)
            if not text:
                raise InputError(f"The label of {name} is empty.")
        labels = cls(texts)
        for parameter in varied:
            named: dict[str, str] = {}
            for value in (as_text(group.parameters.get(parameter)) for group in groups):
                if (other := named.setdefault(labels(value), value)) != value:
                    raise InputError(f"{other} and {value} would both be called {labels(value)}.")
            if texts.keys() & named.values():
                labels._labelled.add(parameter)
        return labels

    def __call__(self, value: object) -> str:
        return self.texts.get(as_text(value), as_text(value))

    def of(self, group: Group, names: Iterable[str]) -> str:
        """Such as "anchors=30, localizer=gwo", or with a label "anchors=30, GWO"."""
        values = {name: group.parameters[name] for name in names if name in group.parameters}
        return ", ".join(
            self(value)
            if name in self._labelled and (isinstance(value, str) or as_text(value) in self.texts)
            else group.label([name])
            for name, value in values.items()
        )
