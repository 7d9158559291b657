"""The study's figures and report, from its finished files."""

import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from snakemake.iocontainers import InputFiles, Snakemake

from itemcast.files import write_atomically
from itemcast.reporting.style import save_figure
from itemcast.study.comparisons import read_formulas
from itemcast.study.plan import NAMED_POOLS, Study
from itemcast.study.reporting.figures import draw_figures
from itemcast.study.reporting.findings import Comparisons, Findings
from itemcast.study.reporting.page import study_page
from itemcast.study.results import read_result, theta_of

PACKAGES = ("itemcast", "snakemake", "numpy", "numba", "pandas", "scikit-learn", "matplotlib")


def run(job: Snakemake, *, config: Mapping[str, Any]) -> None:
    findings = read_findings(Study.check(config), job.input)
    figure_files = {Path(path).stem: path for path in job.output.figures}
    for name, figure in draw_figures(findings).items():
        save_figure(figure, figure_files[name])
    write_atomically(job.output.page, study_page(findings, figure_files, Path(job.input.template)))


def read_findings(study: Study, files: InputFiles) -> Findings:
    """`files` holds the report rule's inputs, by name."""
    settings = pd.json_normalize(study.model_dump(mode="json", exclude={"text"})).iloc[0]
    return Findings(
        design=study.design,
        methods=tuple(sorted(study.methods)),
        thetas=sorted(study.thetas, key=float),
        table1=read_result(files.table1),
        formulas=read_formulas(files.formulas, study.populations),
        fronts=_stack(files.fronts, "method"),
        predictions=_stack(files.predictions, "method", "pool"),
        rounds=_stack(files.rounds),
        exposure=read_result(files.exposure),
        pools={Path(path).stem: read_result(path) for path in files.pools},
        pool_files={name: pool.file.name for name, pool in study.pools.items() if pool},
        comparisons=_read_comparisons(study, files) if "relative" in study.methods else None,
        settings={str(key): value for key, value in sorted(settings.items())},
        seeds={
            pool: study.seed_for("pool", pool) for pool in NAMED_POOLS if not study.pools.get(pool)
        },
        versions={
            "python": platform.python_version(),
            **{name: version(name) for name in PACKAGES},
            **_pinned(Path(files.pysr_environment), ("pysr", "julia")),
        },
    )


def _read_comparisons(study: Study, files: InputFiles) -> Comparisons:
    return Comparisons(
        fresh=read_result(files.fresh),
        baselines=read_result(files.baselines),
        cut_off=read_result(files.cut_off),
        times=read_result(files.times),
        examinees=read_result(files.examinees),
        limits=pd.concat(map(read_result, files.limits), ignore_index=True),
        table2=read_result(files.table2),
        compared_at=study.controls.compared_at,
    )


def _stack(paths: Iterable[str], *folders: str) -> pd.DataFrame:
    """One table of many, with a column for θ and for each of the innermost folders' names."""
    tables = []
    for path in paths:
        names = zip(reversed(folders), reversed(Path(path).parent.parts), strict=False)
        tables.append(read_result(path).assign(theta=theta_of(path), **dict(names)))
    return pd.concat(tables, ignore_index=True)


def _pinned(environment: Path, names: Iterable[str]) -> dict[str, str]:
    pins = dict(
        pin.partition("=")[::2] for pin in yaml.safe_load(environment.read_text())["dependencies"]
    )
    return {name: pins[name] for name in names}
