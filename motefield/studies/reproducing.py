"""Repeats a paper's experiments, draws its figures and tests its claims."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from motefield.building.experiment import Experiment
from motefield.building.paths import is_path
from motefield.files.csv_out import write_csv
from motefield.studies.comparison import Comparison, Entry
from motefield.studies.folder.files import is_sweep
from motefield.studies.folder.reading import Sweep
from motefield.studies.papers import bp_ls, gwo, iiot, uav
from motefield.studies.papers.paper import METHOD, Against, Claim, OverTime, Paper, Results, Study
from motefield.studies.planning import seed_list
from motefield.studies.statistics.curves import Curves
from motefield.studies.statistics.samples import Group
from motefield.studies.sweeping import sweep
from sim.settings import InputError, unknown
from sim.simulation import Progress

PAPERS = {"gwo": gwo.PAPER, "bp-ls": bp_ls.PAPER, "iiot": iiot.PAPER, "uav": uav.PAPER}
CLAIMS = "claims"


@dataclass(frozen=True)
class Reproduction:
    """`claims` has a row for each claim; `figures` are the PNG files."""

    title: str
    claims: pl.DataFrame
    figures: list[Path]
    sweeps: dict[str, Sweep]

    def rows(self) -> list[list[str]]:
        """The claims in words, under a header."""
        rows = [["Claim", "By", "Key", "Measured", "Difference ± 95%", "Cases", "Verdict"]]
        for claim in self.claims.iter_rows(named=True):
            effect, high = claim["difference"], claim["high"]
            spread = "" if high is None else f" ± {_short(high - effect, 2)}"
            measured = f"{_short(claim['subject'], 4)} against {_short(claim['rival'], 4)}"
            row = claim["claim"], claim["by"], claim["key"], measured, _short(effect, 3) + spread
            rows.append([*row, f"{claim['agreeing']} of {claim['cases']}", claim["verdict"]])
        return rows

    def markdown(self) -> str:
        header, *rows = self.rows()
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))

    _repr_markdown_ = markdown


def reproduce(
    paper: str,
    parameters: Mapping[str, object] | None = None,
    /,
    *,
    out: str | Path,
    seeds: int | Iterable[int] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: object,
) -> Reproduction:
    """Runs a paper's experiments as sweeps, as `motefield reproduce` does.

    Args:
        paper: gwo, bp-ls, iiot or uav.
        parameters: Values for the paper's scenarios, which can also be given as keywords.
        out: A new folder, or one that holds this paper's sweeps, which then resume.
        seeds: By default as many as take a few minutes on two cores.
    """
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    chosen, folder = PAPERS[paper], Path(out)
    listed = seed_list(chosen.seeds if seeds is None else seeds)
    fixed = _fixed(chosen, {**(parameters or {}), **settings})
    first = folder / next(iter(chosen.studies))
    if folder.is_dir() and not is_sweep(first) and any(file != first for file in folder.iterdir()):
        raise InputError(f"{out} is not empty, and holds no sweeps of {paper}. Choose another.")
    sweeps: dict[str, Sweep] = {}
    total = sum(len(study.cases) for study in chosen.studies.values())
    for name, study in chosen.studies.items():
        done, size = sum(len(one.manifest.cases) for one in sweeps.values()), len(study.cases)
        logging.getLogger("motefield").info(
            f"{name}: {size * len(listed):,} runs of {study.scenario}"
        )

        def report(share: float, done: int = done, size: int = size) -> None:
            if progress:
                progress((done + share * size) / total)

        sweeps[name] = sweep(
            study.scenario,
            fixed[name],
            cases=[values for _, values in study.cases],
            seeds=listed,
            out=folder / name,
            jobs=jobs,
            scheduler=scheduler,
            figures=False,
            progress=report,
        )
    results = {name: by_method(chosen.studies[name], one.groups) for name, one in sweeps.items()}
    figures = [draw(figure, folder) for figure in chosen.figures(results)]
    found = Reproduction(chosen.title, claims_table(chosen, results), figures, sweeps)
    write_csv(found.claims, folder / f"{CLAIMS}.csv")
    page = f"# {chosen.title}\n\nOver {len(listed)} seeds.\n\n{found.markdown()}"
    (folder / f"{CLAIMS}.md").write_text(page, encoding="utf-8")
    return found


def by_method(study: Study, groups: Sequence[Group]) -> list[Group]:
    makers = {name for values in study.methods.values() for name in values}
    return [
        Group(
            {METHOD: method} | {n: v for n, v in group.parameters.items() if n not in makers},
            group.samples,
        )
        for (method, _), group in zip(study.cases, groups, strict=True)
    ]


def claims_table(paper: Paper, results: Results) -> pl.DataFrame:
    def row(claim: Claim) -> tuple[object, ...]:
        key, subject, rival, effect, agreeing, cases, verdict = claim.finding
        return claim.words, claim.by, key, subject, rival, *effect, agreeing, cases, str(verdict)

    schema = {
        **dict.fromkeys(("claim", "by", "key"), pl.String),
        **dict.fromkeys(("subject", "rival", "difference", "low", "high"), pl.Float64),
        **dict.fromkeys(("seeds", "agreeing", "cases"), pl.Int64),
        "verdict": pl.String,
    }
    return pl.DataFrame([row(claim) for claim in paper.claims(results)], schema, orient="row")


def draw(asked: Against | OverTime, folder: Path) -> Path:
    from motefield.results.figures.style import save
    from motefield.studies.figures.curves import curves_figure

    if isinstance(asked, Against):
        curves = Curves.of(asked.groups, asked.x)
        figure = curves_figure(curves, asked.keys, logarithmic=asked.logarithmic)
        data = curves.table(asked.keys)
    else:
        entries = [Entry(group, label, is_named=True) for label, group in asked.groups.items()]
        overlay = Comparison(entries, timelines=asked.timelines)
        figure = overlay.figure
        data = overlay.timelines.filter(pl.col("timeline").is_in(asked.timelines))
    write_csv(data, folder / f"{asked.name}.csv")
    for suffix in ("pdf", "png"):
        save(figure, folder / f"{asked.name}.{suffix}")
    return folder / f"{asked.name}.png"


def _fixed(paper: Paper, given: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """Each study's own values, and those of the user's that its scenario takes."""
    known = {name: Experiment(study.scenario).parameters for name, study in paper.studies.items()}
    varied = {name for study in paper.studies.values() for _, case in study.cases for name in case}
    free = dict.fromkeys(name for names in known.values() for name in names if name not in varied)
    for name in given:
        if name in varied:
            raise InputError(f"{name} cannot be set: the paper's experiments vary it.")
        if name not in free and not is_path(name):
            raise unknown("parameter", name, free)
    return {
        name: {
            **study.fixed,
            **{n: value for n, value in given.items() if n in known[name] or is_path(n)},
        }
        for name, study in paper.studies.items()
    }


def _short(value: float | None, digits: int) -> str:
    return "undefined" if value is None else f"{float(f'{value:.{digits}g}'):g}"
