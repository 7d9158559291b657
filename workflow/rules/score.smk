rule predict:
    """Set a formula's k beside the calibrated k."""
    input:
        formula=formula_file,
        pool="results/pools/{pool}.csv",
        k="results/calibration/{pool}/theta_{theta}.csv",
    output:
        "results/predictions/{method}/{pool}/theta_{theta}.csv",
    log:
        "logs/predict/{method}/{pool}/theta_{theta}.log",
    benchmark:
        "results/benchmarks/predict/{method}/{pool}/theta_{theta}.tsv"
    localrule: True
    params:
        design=pool_design,
    script:
        RUN_JOB


rule cell:
    """Score one cell of Table 1."""
    input:
        "results/predictions/{method}/{pool}/theta_{theta}.csv",
    output:
        "results/cells/{method}/{pool}/theta_{theta}.csv",
    log:
        "logs/cell/{method}/{pool}/theta_{theta}.log",
    benchmark:
        "results/benchmarks/cell/{method}/{pool}/theta_{theta}.tsv"
    localrule: True
    script:
        RUN_JOB


rule table1:
    input:
        expand(
            "results/cells/{method}/{pool}/theta_{theta}.csv",
            method=study.methods,
            pool=NAMED_POOLS,
            theta=study.thetas,
        ),
    output:
        report(
            "results/table1.csv",
            caption="../../report/captions/table1.rst",
            category="Tables",
            labels={"table": "Table 1"},
        ),
    log:
        "logs/table1.log",
    localrule: True
    script:
        RUN_JOB
