import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from text_samples import EXAMPLES

pytestmark = pytest.mark.slow

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"


def snakemake(folder, text, *words):
    (folder / "config.yaml").write_text(yaml.safe_dump({"text": text}))
    command = [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, "--cores", "2", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_stage_is_part_of_the_study_only_if_the_config_names_items(tmp_path):
    assert "text_fit" not in snakemake(tmp_path, None, "--dry-run")
    text = {"items": str(EXAMPLES / "items.csv"), "fine_tune": True, "gpu": True}
    plan = snakemake(tmp_path, text, "--dry-run")
    assert "results/text/fine_tuned/fine-tuned-exam/split_10.zip" in plan
    assert plan.count("gpu=1") == plan.count("rule text_fine_tune:") == 22
    assert plan.count("rule text_fetch:") == 3


def test_models_are_fetched_before_submission_and_a_schedulers_refusal_is_shown(
    tmp_path, tiny_encoder, monkeypatch
):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    (tmp_path / "qsub").write_text('#!/bin/sh\necho "qsub: Unknown queue in $*" >&2; exit 1')
    (tmp_path / "qsub").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    text = {"items": str(EXAMPLES / "items.csv"), "encoder": tiny_encoder, "fine_tune": True}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"text": {**text, "gpu": True}}))
    command = [
        *(sys.executable, "-m", "itemcast", "study"),
        *("results/text/fine_tuned/fine-tuned/split_0.zip", "--retries", "0"),
        *("--profile", SNAKEFILE.parent / "profiles/generic"),
        *("--seconds-between-status-checks", "0"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert (tmp_path / "results/text/fetched/fine-tuned.txt").read_text() == f"{tiny_encoder}\n"
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(r"Job text_fine_tune:\n  qsub: Unknown queue in .*mb:ngpus=1 ", done.stderr)
    assert done.stderr.endswith(f"Log: {tmp_path / 'logs/study.log'}\n")


def test_the_stage_fine_tunes_compares_and_predicts(tmp_path, tiny_encoder):
    text = {
        "items": str(EXAMPLES / "items.csv"),
        "test": str(EXAMPLES / "new_items.csv"),
        "encoder": tiny_encoder,
        "answerer": None,
        "models": ["ridge", "ensemble"],
        "fine_tune": [{"name": "tuned", "exam_task": True, "epochs": 1}],
        "folds": 2,
    }
    snakemake(tmp_path, text, "text")

    results = tmp_path / "results" / "text"
    scores = pd.read_csv(results / "scores.csv")
    assert scores[scores["model"] == "tuned"]["target"].tolist() == ["Difficulty", "Response_Time"]
    assert scores["rmse"].notna().all()
    assert pd.read_csv(results / "test_predictions.csv").shape == (4, 7)
    assert "with the exam task" in (results / "report.html").read_text()

    plan = snakemake(tmp_path, {**text, "stacker": "boosting"}, "text", "--dry-run")
    assert "rule text_fit" in plan
    assert "rule text_fetch" in plan
    assert "rule text_fine_tune" not in plan

    (results / "model.itemcast").unlink()
    assert "rule text_fit" in snakemake(tmp_path, text, "text", "--dry-run")
