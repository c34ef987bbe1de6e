"""`compare` and `plot`: from runs and sweeps to files for a paper."""

import dataclasses
import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from motefield.files.csv_out import write_csv
from motefield.results.run import Run
from motefield.studies import tables
from motefield.studies.comparison import MOST_OVERLAID, Comparison, Entry, entries_of_runs
from motefield.studies.folder.files import is_sweep
from motefield.studies.folder.reading import Sweep
from motefield.studies.statistics.contest import Contest
from motefield.studies.statistics.curves import Curves
from motefield.studies.statistics.headlines import headline_keys
from motefield.studies.statistics.labels import Labels
from motefield.studies.statistics.samples import Group, as_text, differing, select
from sim.settings import InputError, unknown
from sim.trace.manifest import write_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Source = Run | Sweep | str | Path

COMPARISON = "comparison.json"
PLOT_FORMATS = (".pdf", ".png", ".svg", ".eps")
TABLE_MARK = "% Written by motefield plot: means and half their 95% Student-t intervals.\n"

log = logging.getLogger("motefield")


class Plot(NamedTuple):
    figure: "Figure"
    contest: Contest
    keys: list[str]


def opened(source: Source, *, partial: bool = False) -> Run | Sweep:
    """A run or a sweep, afresh from its folder. Only a sweep can be taken in part."""
    folder = source.folder if isinstance(source, Run | Sweep) else Path(source)
    return Sweep(folder, partial=partial) if is_sweep(folder) else Run(folder)


def compare(
    *sources: Source | Sequence[Source],
    out: str | Path | None = None,
    labels: Mapping[str, str] | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    baseline: Mapping[str, object] | None = None,
    timelines: Sequence[str] | None = None,
    partial: bool = False,
    force: bool = False,
) -> Comparison:
    """Sets runs and sweeps' cases side by side, as `motefield compare` does.

    Args:
        out: A folder for the figure as PNG and PDF, and the tables as CSV and LaTeX.
        labels: The text for a method or a folder, by its name; or a name for each run or sweep.
        where: Take only the cases with these values, or with one of a list of them.
        baseline: Values of the cases that the others are set against; by default the first.
        timelines: The timelines to draw; by default the usual ones and the scenarios' own.
        partial: Take the finished runs of an incomplete sweep.
        force: Replace a comparison of other runs in `out`.
    """
    listed = [[source] if isinstance(source, Source) else source for source in sources]
    studies = [opened(source, partial=partial) for some in listed for source in some]
    if not studies:
        raise InputError("There is nothing to compare: name runs or sweeps.")
    by_name = labels if isinstance(labels, Mapping) else {}
    in_order = None if isinstance(labels, Mapping) else labels
    if in_order and len(in_order) != len(studies):
        raise InputError(f"There are {len(in_order)} labels for {len(studies)} runs and sweeps.")
    entries = _entries(studies, in_order)
    groups = [entry.group for entry in entries]
    varied = [*dict.fromkeys([*differing(groups), *(name for e in entries for name in e.varied)])]
    folders, paths = _folder_names(studies), [study.folder.as_posix() for study in studies]
    texts = Labels.checked(by_name, groups, varied, [*folders, *paths])
    # A folder that is named after a method does not take that method's label.
    values = {as_text(group.parameters.get(name)) for group in groups for name in varied}
    own = {name: text for name, text in texts.texts.items() if name not in values}
    if own:
        named = zip(folders, paths, strict=True)
        entries = _entries(studies, [own.get(name, own.get(path, name)) for name, path in named])
    chosen = {id(group) for group in select([entry.group for entry in entries], where)}
    comparison = Comparison(
        [entry for entry in entries if id(entry.group) in chosen],
        baseline=baseline,
        timelines=[timelines] if isinstance(timelines, str) else timelines,
        labels=texts,
    )
    if out is not None:
        _write(comparison, Path(out), [str(study.folder.resolve()) for study in studies], force)
    return comparison


def plot(
    sweep: Source,
    *,
    x: str,
    y: str,
    by: str | None = None,
    where: Mapping[str, object] | None = None,
    labels: Mapping[str, str] | None = None,
    baseline: Mapping[str, object] | None = None,
    out: str | Path | None = None,
    partial: bool = False,
) -> "Figure":
    """Draws a summary key against a parameter, as `motefield plot` does.

    Args:
        by: The parameter with a curve for each value. Others that vary get curves too.
        where: Take only the cases with these values, or with one of a list of them.
        labels: The text for a method, a parameter or the key, by its name.
        baseline: Values of the method that the others are tested against; by default the first.
        out: The figure's file. Its numbers and their tests go beside it, as .tex and as .csv.
        partial: Take the finished runs of an incomplete sweep.
    """
    return plotted(sweep, x, y, by, where, labels, baseline, out, partial).figure


def plotted(
    sweep: Source,
    x: str,
    y: str,
    by: str | None,
    where: Mapping[str, object] | None,
    labels: Mapping[str, str] | None,
    baseline: Mapping[str, object] | None,
    out: str | Path | None,
    partial: bool,
) -> Plot:
    """Does what `plot` does, and also gives the tests."""
    from motefield.results.figures.style import save
    from motefield.studies.figures.curves import curves_figure

    folder = sweep.folder if isinstance(sweep, Run | Sweep) else sweep
    groups = _groups(study := Sweep(folder, partial=partial))
    for name in filter(None, (x, by, *(baseline or ()))):
        if name not in study.varied:
            raise unknown("varied parameter", name, study.varied)
    if x == by:
        raise InputError(f"{x} cannot be both along the axis and a curve for each value.")
    curves = Curves.of(select(groups, where), x, [by] if by else [])
    keys = curves.shown_with(y)
    texts = Labels.checked(labels, groups, study.varied, [*study.varied, *keys])
    curves = dataclasses.replace(curves, labels=texts, varied=study.varied)
    contest = curves.contest(baseline)
    figure = curves_figure(curves, keys, columns=1)
    if out is not None:
        file = _claim_plot(Path(out))
        text = "\n".join(tables.curves_latex(curves, contest, key) for key in keys)
        file.with_suffix(".tex").write_text(TABLE_MARK + text, encoding="utf-8")
        write_csv(tables.curves_table(curves, contest, keys), file.with_suffix(".csv"))
        save(figure, file)
    return Plot(figure, contest, keys)


def _groups(sweep: Sweep) -> list[Group]:
    if not sweep.samples:
        raise InputError(f"{sweep.folder} has no finished run.")
    if not sweep.complete:
        log.warning(f"{sweep.folder} is incomplete: {sweep.state}.")
    return sweep.groups


def _folder_names(studies: Sequence[Run | Sweep]) -> list[str]:
    names = [study.folder.resolve().name for study in studies]
    return names if len(set(names)) == len(names) else [s.folder.as_posix() for s in studies]


def _entries(studies: Sequence[Run | Sweep], labels: Sequence[str] | None) -> list[Entry]:
    named = list(zip(labels or _folder_names(studies), studies, strict=True))
    runs = [(name, study) for name, study in named if isinstance(study, Run)]
    of_runs = entries_of_runs(runs, are_named=bool(labels), alone=len(runs) == len(studies))
    entries = []
    for name, study in named:
        if isinstance(study, Run):
            entries += [of_runs[study]] if study in of_runs else []
            continue
        for group in _groups(study):
            parameters = {"scenario": study.manifest.scenario, **group.parameters}
            entries.append(
                Entry(Group(parameters, group.samples), name, study.varied, bool(labels))
            )
    return entries


def _write(comparison: Comparison, out: Path, sources: list[str], force: bool) -> None:
    from motefield.results.figures.style import save

    figure = comparison.figure if len(comparison.groups) <= MOST_OVERLAID else None
    mark = {"product": "motefield comparison", "sources": sources}
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write a comparison to {out}: {error.strerror}.") from None
    if (out / COMPARISON).is_file():
        if not force and json.dumps(mark, indent=2) != (out / COMPARISON).read_text().strip():
            raise InputError(f"{out} holds a comparison of other runs. Replace it with --force.")
    elif any(out.iterdir()):
        raise InputError(f"{out} is not empty, and holds no comparison. Choose another folder.")
    write_json(out / COMPARISON, mark)
    for name in ("parameters", "means", "differences", "tests", "ranks", "timelines"):
        write_csv(getattr(comparison, name), out / f"{name}.csv")
    keys = headline_keys(list(comparison.groups.values()))
    text = "\n".join(tables.groups_latex(comparison.contest, key) for key in keys)
    (out / "tables.tex").write_text(TABLE_MARK.replace("plot", "compare") + text, encoding="utf-8")
    for file in (out / "timelines.png", out / "timelines.pdf"):
        if figure:
            save(figure, file)
        else:
            file.unlink(missing_ok=True)
    if not figure:
        log.warning(f"For a figure, choose at most {MOST_OVERLAID} cases with --where NAME=VALUE.")


def _claim_plot(file: Path) -> Path:
    """paper.pdf must not cost the user paper.tex, nor results.pdf a sweep its results.csv."""
    if file.suffix.lower() not in PLOT_FORMATS or file.is_dir():
        raise InputError(f"{file}: name a file that ends in one of {', '.join(PLOT_FORMATS)}.")
    table = file.with_suffix(".tex")
    if not (
        table.is_file() and table.read_bytes().startswith(TABLE_MARK.partition(":")[0].encode())
    ):
        for other in filter(Path.exists, (table, file.with_suffix(".csv"))):
            raise InputError(
                f"{other} would be written over, and is no plot's. Choose another name."
            )
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {file}: {error.strerror}.") from None
    return file
