TEMPLATES = Path(workflow.basedir, "report")
FIGURES = ["predicted", "size", "rounds", "exposure", "pools"]
COMPARISONS = {}
if "relative" in study.methods:
    FIGURES += ["fresh", "limits", "controls"]
    COMPARISONS = {
        "fresh": rules.compare_fresh.output[0],
        "baselines": rules.compare_baselines.output[0],
        "cut_off": rules.compare_cut_off.output.scores,
        "times": rules.compare_cut_off.output.times,
        "examinees": rules.compare_examinees.output[0],
        "limits": expand(rules.compare_limits.output[0], trial=list(TRIALS)),
        "table2": rules.table2.output[0],
    }


rule report:
    """Draw the figures and write the report."""
    input:
        **COMPARISONS,
        table1="results/table1.csv",
        formulas=FORMULAS,
        fronts=[
            f"results/fronts/{method}/theta_{theta}.csv"
            for method in study.methods
            for theta in study.fitted_for(method)
        ],
        predictions=expand(
            "results/predictions/{method}/{pool}/theta_{theta}.csv",
            method=study.methods,
            pool=TEST_POOLS,
            theta=study.thetas,
        ),
        rounds=expand("results/rounds/training/theta_{theta}.csv", theta=study.thetas),
        exposure=rules.compare_exposure.output[0],
        pools=expand(POOL, pool=NAMED_POOLS),
        template=TEMPLATES / "study.html",
        template_parts=sorted([*TEMPLATES.rglob("*.html"), *TEMPLATES.glob("*.css")]),
        pysr_environment=Path(workflow.basedir, "envs", "pysr.yaml"),
    output:
        page=report(
            "results/report.html",
            caption="../../report/captions/page.rst",
            category="Report",
            labels={"page": "The study"},
        ),
        figures=[
            report(
                f"results/figures/{name}.svg",
                caption=f"../../report/captions/{name}.rst",
                category="Figures",
                labels={"figure": name},
            )
            for name in FIGURES
        ],
    log:
        "logs/report.log",
    benchmark:
        "results/benchmarks/report.tsv"
    localrule: True
    params:
        config={**study.model_dump(mode="json", exclude_unset=True), "text": None},
    script:
        RUN_JOB
