import pandas as pd
import pytest
from html_pages import Page
from text_samples import EXAMPLES

from itemcast.cli import main


def run(*arguments):
    return main(["text", *map(str, arguments), "--threads", "1"])


@pytest.mark.usefixtures("one_thread")
def test_fit_and_predict_on_the_examples(tmp_path, capsys):
    model, scores, page = tmp_path / "model", tmp_path / "scores.csv", tmp_path / "page.html"
    options = ["--model", "ridge", "--folds", 3, "--scores", scores, "--report", page]
    assert run("fit", EXAMPLES / "items.csv", "--target", "Difficulty", "-o", model, *options) == 0
    assert "Difficulty: kept" in capsys.readouterr().out
    assert pd.read_csv(scores)["model"].tolist() == [
        "mean",
        "exam-mean",
        "ridge",
        "whole procedure",
    ]
    assert "Difficulty: nothing clearly beats" in Page(page.read_text()).text

    assert run("predict", model, EXAMPLES / "new_items.csv", "-o", tmp_path / "new.csv") == 0
    table = pd.read_csv(tmp_path / "new.csv")
    assert table["ItemNum"].tolist() == ["N01", "N02", "N03", "N04"]
    assert table["Difficulty"].between(table["Difficulty_low"], table["Difficulty_high"]).all()


def test_the_items_are_never_overwritten(tmp_path, capsys):
    items = tmp_path / "items.csv"
    items.write_text("kept")
    assert run("fit", items, "-o", items) == 1
    assert run("predict", tmp_path / "model", items, "-o", items) == 1
    assert capsys.readouterr().err.count("is the input") == 2
    assert run("fit", EXAMPLES / "items.csv", "-o", items) == 1
    assert items.read_text() == "kept"


def test_swapped_arguments_get_a_message(tmp_path, capsys):
    assert run("predict", EXAMPLES / "items.csv", tmp_path / "model", "-o", tmp_path / "p.csv") == 1
    assert "is not a model" in capsys.readouterr().err
