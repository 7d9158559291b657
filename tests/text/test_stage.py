import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from text_samples import EXAMPLES

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"


def snakemake(folder, text, *words):
    (folder / "config.yaml").write_text(yaml.safe_dump({"text": text}))
    command = [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, "--cores", "2", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_stage_is_part_of_the_study_only_if_the_config_names_items(tmp_path):
    assert "text_fit" not in snakemake(tmp_path, None, "--dry-run")
    plan = snakemake(tmp_path, {"items": str(EXAMPLES / "items.csv")}, "--dry-run")
    assert "results/text/fine_tuned/fine-tuned-exam/split_10.zip" in plan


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
    assert "rule text_fine_tune" not in plan

    (results / "model.itemcast").unlink()
    assert "rule text_fit" in snakemake(tmp_path, text, "text", "--dry-run")
