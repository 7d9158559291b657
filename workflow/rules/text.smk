TEXT_RUNS = {run.name: run for run in study.text.fine_tune} if study.text else {}
TEXT_SPLITS = range(study.text.folds + 1) if study.text else []
TEXT_FILES = study.text.files if study.text else {}
TEXT_TESTED = (
    {"test": "results/text/test_predictions.csv"} if "test" in TEXT_FILES else {}
)


rule text:
    """Predict difficulty and response time from the text of the items that the config names."""
    input:
        lambda wildcards: text_outputs(),
    localrule: True


rule text_fetch:
    """Download the pretrained models of a run, or of the comparison, since nodes may be offline."""
    output:
        # Temporary, so that the cache is checked again before any later job reads it.
        temp("results/text/fetched/{reader}.txt"),
    log:
        "logs/text_fetch/{reader}.log",
    wildcard_constraints:
        reader=r"[\w-]+",
    localrule: True
    params:
        models=lambda wildcards: study.text.pretrained(TEXT_RUNS.get(wildcards.reader)),
    script:
        RUN_JOB


rule text_fine_tune:
    """Fine-tune one transformer in one fold. The last split holds out the test items."""
    input:
        **TEXT_FILES,
        fetched="results/text/fetched/{run}.txt",
    output:
        "results/text/fine_tuned/{run}/split_{split}.zip",
    log:
        "logs/text_fine_tune/{run}/split_{split}.log",
    benchmark:
        "results/benchmarks/text_fine_tune/{run}/split_{split}.tsv"
    wildcard_constraints:
        run=r"[\w-]+",
        split=r"\d+",
    threads: 1
    resources:
        gpu=int(bool(study.text and study.text.gpu)),
        mem_mb=8000,
        runtime=lambda wildcards, attempt: attempt
        * 20
        * TEXT_RUNS[wildcards.run].epochs,
    params:
        settings=lambda wildcards: study.text.for_run(TEXT_RUNS[wildcards.run]),
    script:
        RUN_JOB


rule text_fit:
    """Compare the models on shared folds, and keep the best for each target."""
    input:
        **TEXT_FILES,
        # No run's name starts with an underscore.
        fetched="results/text/fetched/_fit.txt",
        tuned=expand(
            "results/text/fine_tuned/{run}/split_{split}.zip",
            run=list(TEXT_RUNS),
            split=TEXT_SPLITS,
        ),
    output:
        **TEXT_TESTED,
        model="results/text/model.itemcast",
        scores="results/text/scores.csv",
        held_out="results/text/held_out.csv",
        importance="results/text/importance.csv",
        page=report(
            "results/text/report.html",
            caption="../../report/captions/text.rst",
            category="Text",
            labels={"page": "Difficulty from text"},
        ),
    log:
        "logs/text_fit.log",
    benchmark:
        "results/benchmarks/text_fit.tsv"
    threads: 2
    resources:
        mem_mb=8000,
        runtime=lambda wildcards, attempt: attempt * 60,
    params:
        settings=lambda wildcards: study.text.for_fit(),
    script:
        RUN_JOB
