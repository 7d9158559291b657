POOL = "results/pools/{pool}.csv"
PROTOCOL_K = "results/calibration/{pool}/theta_{theta}.csv"
PRECISE_K = "results/precise/{pool}.csv"
FORMULAS = [
    f"results/formulas/{method}/theta_{theta}.json"
    for method in study.methods
    for theta in study.fitted_for(method)
]
TEST_POOLS = ["test1", "test2"]
FRESH_POOLS = study.family("fresh")
# The paper's terminals can't see a design, so boosting learns only from pools with the study's.
PARALLEL_POOLS = [
    pool
    for pool in study.family("learn")
    if study.pool_design(pool) == study.pool_design("training")
]
TRIALS = plan_trials(study)


rule compare_exposure:
    """Find each Training item's exposure among fresh examinees, with and without its k."""
    input:
        pool="results/pools/training.csv",
        k=expand(PROTOCOL_K, pool="training", theta=study.thetas),
    output:
        "results/comparisons/exposure.csv",
    log:
        "logs/compare_exposure.log",
    benchmark:
        "results/benchmarks/compare_exposure.tsv"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=short_job_minutes,
    params:
        design=study.pool_design("training"),
        examinees=study.report.examinees,
        seed=seed_for("compare_exposure"),
    script:
        RUN_JOB


rule compare_fresh:
    """Score the formulas on pools that played no part in the study."""
    input:
        formulas=FORMULAS,
        pools=expand(POOL, pool=FRESH_POOLS),
        k=expand(PRECISE_K, pool=FRESH_POOLS),
    output:
        "results/comparisons/fresh.csv",
    log:
        "logs/compare_fresh.log",
    benchmark:
        "results/benchmarks/compare_fresh.tsv"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=lambda wildcards, attempt: attempt * (10 + len(FRESH_POOLS) // 10),
    params:
        thetas=study.populations,
        designs={pool: study.pool_design(pool) for pool in FRESH_POOLS},
    script:
        RUN_JOB


rule compare_baselines:
    """Score the mean k, gradient boosting and precise calibration on the test pools."""
    input:
        pools=expand(POOL, pool=NAMED_POOLS),
        k=expand(PROTOCOL_K, pool=NAMED_POOLS, theta=study.thetas),
        precise_k=expand(PRECISE_K, pool=TEST_POOLS),
        parallel_pools=expand(POOL, pool=PARALLEL_POOLS),
        parallel_k=expand(PRECISE_K, pool=PARALLEL_POOLS),
    output:
        "results/comparisons/baselines.csv",
    log:
        "logs/compare_baselines.log",
    benchmark:
        "results/benchmarks/compare_baselines.tsv"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=lambda wildcards, attempt: attempt * (10 + len(PARALLEL_POOLS) // 10),
    params:
        thetas=study.thetas,
        designs={pool: study.pool_design(pool) for pool in NAMED_POOLS},
        parallel_designs={pool: study.pool_design(pool) for pool in PARALLEL_POOLS},
    script:
        RUN_JOB


rule compare_cut_off:
    """Score plain calibration after each round, and time a round and the formula."""
    input:
        formula="results/formulas/relative/theta_all.json",
        pools=expand(POOL, pool=TEST_POOLS),
        k=expand(PROTOCOL_K, pool=TEST_POOLS, theta=study.thetas),
    output:
        scores="results/comparisons/cut_off.csv",
        times="results/benchmarks/formula_seconds.csv",
    log:
        "logs/compare_cut_off.log",
    benchmark:
        "results/benchmarks/compare_cut_off.tsv"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=short_job_minutes,
    params:
        thetas=study.thetas,
        designs={pool: study.pool_design(pool) for pool in TEST_POOLS},
        examinees=study.calibration.examinees,
        seed=seed_for("compare_cut_off"),
    script:
        RUN_JOB


rule compare_examinees:
    """Give tests from Test 1 under each kind of exposure control."""
    input:
        formulas=FORMULAS,
        pool="results/pools/test1.csv",
        k=expand(PROTOCOL_K, pool="test1", theta=study.thetas),
    output:
        "results/comparisons/examinees.csv",
    log:
        "logs/compare_examinees.log",
    benchmark:
        "results/benchmarks/compare_examinees.tsv"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=precise_minutes,
    params:
        thetas=study.populations,
        design=study.pool_design("test1"),
        examinees=study.report.examinees,
        seed=seed_for("compare_examinees"),
    script:
        RUN_JOB


rule compare_limits:
    """Score the formulas on another design, population or kind of bank."""
    input:
        formulas=FORMULAS,
        bank=lambda wildcards: TRIALS[wildcards.trial].file or [],
    output:
        "results/comparisons/limits/{trial}.csv",
    log:
        "logs/compare_limits/{trial}.log",
    benchmark:
        "results/benchmarks/compare_limits/{trial}.tsv"
    group:
        "compare_limits"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=precise_minutes,
    params:
        origin=lambda wildcards: TRIALS[wildcards.trial].origin,
        design=lambda wildcards: TRIALS[wildcards.trial].design,
        populations=lambda wildcards: TRIALS[wildcards.trial].populations,
        b_step=lambda wildcards: TRIALS[wildcards.trial].b_step,
        examinees=study.rough_examinees,
        pool_seed=seed_for("pool", "limits"),
        seed=lambda wildcards: seed_for("compare_limits", wildcards.trial),
    script:
        RUN_JOB
