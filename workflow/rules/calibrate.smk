rule calibrate:
    """Find k for one pool and ability by the paper's protocol."""
    input:
        pool="results/pools/{pool}.csv",
    output:
        k="results/calibration/{pool}/theta_{theta}.csv",
        rounds="results/rounds/{pool}/theta_{theta}.csv",
    log:
        "logs/calibrate/{pool}/theta_{theta}.log",
    benchmark:
        "results/benchmarks/calibrate/{pool}/theta_{theta}.tsv"
    group:
        "calibrate"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=short_job_minutes,
    params:
        design=pool_design,
        schedule=study.calibration.model_dump(exclude={"precise_examinees"}),
        seed=lambda wildcards: seed_for("calibrate", wildcards.pool, wildcards.theta),
    script:
        RUN_JOB


rule calibrate_precisely:
    """Find one pool's k for each of its populations, with little sampling noise."""
    input:
        pool="results/pools/{pool}.csv",
    output:
        k="results/precise/{pool}.csv",
    log:
        "logs/calibrate_precisely/{pool}.log",
    benchmark:
        "results/benchmarks/calibrate_precisely/{pool}.tsv"
    group:
        "calibrate_precisely"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=precise_minutes,
    params:
        design=pool_design,
        thetas=lambda wildcards: study.pool_populations(wildcards.pool),
        examinees=lambda wildcards: study.precise_examinees(wildcards.pool),
        seed=lambda wildcards: seed_for("precise", wildcards.pool),
    script:
        RUN_JOB
