CONTROLS = plan_controls(study)
CONTROL_CELLS = [
    f"results/controls/{bank}/{control}/{setting}.csv"
    for bank in study.controls.pools
    for control, setting in CONTROLS
] + expand("results/controls/{bank}/known-ability.csv", bank=study.controls.pools)
REAL_BANKS = {f"real_{name}": bank for name, bank in study.report.real_pools.items()}


wildcard_constraints:
    bank="|".join([*NAMED_POOLS, *REAL_BANKS]),
    control="|".join(dict.fromkeys(control for control, _ in CONTROLS)),
    setting=r"[\w.-]+",


rule control:
    """Fit one exposure control to one pool, and measure one cell of Table 2."""
    input:
        bank_file,
    output:
        "results/controls/{bank}/{control}/{setting}.csv",
    log:
        "logs/control/{bank}/{control}/{setting}.log",
    benchmark:
        "results/benchmarks/control/{bank}/{control}/{setting}.tsv"
    group:
        "control"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=control_minutes,
    params:
        design=lambda wildcards: CONTROLS[wildcards.control, wildcards.setting],
        scale=bank_scale,
        examinees=study.controls.examinees,
        # One seed a pool gives every control the same examinees.
        seed=lambda wildcards: seed_for("control", wildcards.bank),
    script:
        RUN_JOB


rule known_ability:
    """Solve the linear program for known θ on one pool."""
    input:
        bank_file,
    output:
        "results/controls/{bank}/known-ability.csv",
    log:
        "logs/known_ability/{bank}.log",
    benchmark:
        "results/benchmarks/known_ability/{bank}.tsv"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=short_job_minutes,
    params:
        design=control_test(study),
        scale=bank_scale,
        overlaps=study.controls.compared_at,
    script:
        RUN_JOB


rule table2:
    input:
        CONTROL_CELLS,
    output:
        report(
            "results/table2.csv",
            caption="../../report/captions/table2.rst",
            category="Tables",
            labels={"table": "Table 2"},
        ),
    log:
        "logs/table2.log",
    localrule: True
    script:
        RUN_JOB
