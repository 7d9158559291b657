# `relative` has one formula for all abilities, and `paper` one for each.
FITTED_THETA = r"(?<=relative/theta_)all|(?<=paper/theta_)(?:-?[\d.]+|normal)"


rule examples:
    """Tabulate the terminals and k that one formula is fitted to."""
    input:
        pools=role_banks("learn"),
        k=role_k("learn"),
    output:
        "results/examples/{method}/theta_{theta}.csv",
    log:
        "logs/examples/{method}/theta_{theta}.log",
    benchmark:
        "results/benchmarks/examples/{method}/theta_{theta}.tsv"
    wildcard_constraints:
        theta=FITTED_THETA,
    group:
        "examples"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=short_job_minutes,
    params:
        designs=role_designs("learn"),
    script:
        RUN_JOB


rule search:
    """Search for formulas with PySR."""
    input:
        examples="results/examples/{method}/theta_{theta}.csv",
    output:
        "results/searches/{method}/theta_{theta}/search_{search}.csv",
    log:
        "logs/search/{method}/theta_{theta}/search_{search}.log",
    benchmark:
        "results/benchmarks/search/{method}/theta_{theta}/search_{search}.tsv"
    wildcard_constraints:
        theta=FITTED_THETA,
    priority: 1
    conda:
        "../../envs/pysr.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 2500 * attempt,
        runtime=search_minutes,
    params:
        # Snakemake ignores a param that takes `input`, so a moved install reruns no search.
        program=lambda wildcards, input: locate("study.jobs.search"),
        settings=lambda wildcards: json.dumps(study.search_settings(wildcards.method)),
        seed=lambda wildcards: seed_for(
            "search", wildcards.method, wildcards.theta, wildcards.search
        ),
    shell:
        # Julia carries on after Ctrl-C, so the shell answers for it.
        "trap 'kill -KILL $!' INT; python-pysr {params.program:q} {input.examples:q} {output:q}"
        " --settings {params.settings:q} --seed {params.seed} > {log:q} 2>&1 & wait $!"


rule choose:
    """Score every candidate, and store the best as a formula."""
    input:
        searches=search_results,
        learn_pools=role_banks("learn"),
        learn_k=role_k("learn"),
        validation_pools=role_banks("validation"),
        validation_k=role_k("validation"),
    output:
        formula="results/formulas/{method}/theta_{theta}.json",
        front="results/fronts/{method}/theta_{theta}.csv",
    log:
        "logs/choose/{method}/theta_{theta}.log",
    benchmark:
        "results/benchmarks/choose/{method}/theta_{theta}.tsv"
    wildcard_constraints:
        theta=FITTED_THETA,
    group:
        "choose"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=short_job_minutes,
    params:
        learn_designs=role_designs("learn"),
        validation_designs=role_designs("validation"),
    script:
        RUN_JOB
