"""The workflow's promises, on a tiny study that runs real PySR."""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from html_pages import Page

import itemcast
from itemcast.formula.expression import evaluate, parse, size
from itemcast.formula.methods import TERMINALS
from itemcast.formula.stored import Formula

TABLE = "results/table1.csv"
CELL = "results/cells/paper/test2/theta_-1.csv"


def test_table_1_scores_predictions_against_the_calibrated_k(finished):
    table = pd.read_csv(finished.results / "table1.csv")
    assert list(table.columns[:5]) == ["method", "pool", "theta", "rmse", "max_error"]
    assert len(table.drop_duplicates(["method", "pool", "theta"])) == len(table) == 6
    for cell in table.itertuples():
        name = f"{cell.pool}/theta_{cell.theta}.csv"
        calibrated = pd.read_csv(finished.results / "calibration" / name)
        predicted = pd.read_csv(finished.results / "predictions" / cell.method / name)
        error = predicted.k_formula - calibrated.k
        assert predicted[["id", "k"]].equals(calibrated[["id", "k"]])
        assert predicted.k_formula.between(0.2, 1).all()
        assert cell.rmse == pytest.approx(np.sqrt(np.mean(error**2)))
        assert cell.max_error == pytest.approx(error.abs().max())
        assert cell.rmse < calibrated.k.std()


def test_a_finished_study_has_its_report_and_nothing_left_to_do(finished):
    assert "Table 1" in Page((finished.results / "report.html").read_text()).text
    assert finished.plan() == {}


def test_relative_has_one_formula_for_all_abilities(finished):
    assert [file.name for file in finished.results.glob("formulas/relative/*")] == [
        "theta_all.json"
    ]
    finished.run("results/formulas/relative/theta_-1.json", "--dry-run", succeeds=False)
    formula = Formula.load(finished.results / "formulas/relative/theta_all.json")
    assert size(formula.tree) <= 20
    assert formula.trained_on.population_mean == (-4, 4)


def test_a_search_s_loss_is_that_of_the_formula_s_k(finished):
    examples = pd.read_csv(finished.results / "examples/relative/theta_all.csv")
    best = pd.read_csv(finished.results / "searches/relative/theta_all/search_1.csv").iloc[-1]
    terminals = {name: examples[name].to_numpy() for name in TERMINALS["relative"]}
    tree = parse(best.expression, terminals)
    error = evaluate(tree, terminals) - examples.k
    assert size(tree) == best.complexity
    loss = np.average(error**2 + 50 * error**4, weights=examples.weight)
    assert best.loss == pytest.approx(loss, rel=0.01)


def test_snakemakes_own_report_holds_table_1(copy):
    copy.run("--report", "run.html")
    assert "table1.csv" in (copy.path / "run.html").read_text()


def test_one_cell_needs_only_its_own_pool_and_training(empty):
    empty.configure(abilities=[-3, -1, 2])
    once = dict.fromkeys(["examples", "search", "choose", "predict", "cell"], 1)
    assert empty.plan(CELL) == {"pool": 2, "calibrate": 2, **once}


def test_formulas_never_see_the_test_or_fresh_pools(empty):
    formulas = ["results/formulas/paper/theta_-1.json", "results/formulas/relative/theta_all.json"]
    output = empty.run(*formulas, "--dry-run")
    assert "results/pools/validation1.csv" in output
    assert not any(f"pools/{name}" in output for name in ("test", "fresh"))


def test_the_paper_alone_searches_once_an_ability(empty):
    empty.configure(methods=["paper"], abilities=[-1, 0.5])
    assert empty.plan()["search"] == 2


def test_a_cell_comes_back_byte_for_byte_from_nothing(finished, empty):
    empty.run(CELL)
    assert (empty.path / CELL).read_bytes() == (finished.path / CELL).read_bytes()


def test_a_plain_run_restores_a_deleted_cell(copy):
    (copy.path / CELL).unlink()
    assert copy.plan() == {"cell": 1, "table1": 1, "report": 1, "all": 1}


@pytest.mark.parametrize(
    ("change", "reruns"),
    [
        (
            {"search": {"relative": {"iterations": 2}}},
            {"search": 1, "choose": 1, "predict": 3, "cell": 3, "table1": 1},
        ),
        (
            {"pool_counts": {"validation": 2}},
            {"pool": 1, "calibrate_precisely": 1}
            | {"choose": 1, "predict": 3, "cell": 3, "table1": 1},
        ),
        (
            {"calibration": {"examinees": 400}},
            {"calibrate": 3, "examples": 1, "search": 1}
            | {"choose": 1, "predict": 6, "cell": 6, "table1": 1},
        ),
    ],
)
def test_a_changed_setting_reruns_only_what_depends_on_it(copy, change, reruns):
    copy.configure(**change)
    assert copy.plan(TABLE) == reruns


@pytest.mark.parametrize(
    ("edited", "targets", "reruns"),
    [
        (
            ["study/jobs/choose.py", "reporting/page.py"],
            [TABLE],
            {"choose": 2, "predict": 6, "cell": 6, "table1": 1},
        ),
        (["study/jobs/compare_fresh.py"], [], {"compare_fresh": 1, "report": 1, "all": 1}),
        (["study/jobs/search.py"], ["results/searches/paper/theta_-1/search_1.csv"], {"search": 1}),
        (
            ["study/plan.py", "study/score.py", "study/log_plugin.py", "study/jobs/report.py"],
            ["results/searches/relative/theta_all/search_1.csv"],
            {},
        ),
        (["reporting/templates/page.css"], [], {"report": 1, "all": 1}),
    ],
)
def test_changed_code_reruns_only_the_jobs_that_use_it(copy, tmp_path, edited, targets, reruns):
    library = tmp_path / "library" / "itemcast"
    shutil.copytree(Path(itemcast.__file__).parent, library)
    copy.environment["PYTHONPATH"] = str(library.parent)
    for name in edited:
        with (library / name).open("a") as source:
            source.write("EDITED = True\n")
    assert copy.plan(*targets) == reruns


def test_a_killed_run_resumes_and_a_second_run_is_refused_meanwhile(finished, copy):
    log = copy.path / "logs/calibrate/test2/theta_-1.log"
    log.unlink()
    (copy.results / "calibration/test2/theta_-1.csv").unlink()
    (copy.path / CELL).unlink()
    (copy.results / "predictions/paper/test2/theta_-1.csv").unlink()
    process = copy.start(CELL, "--cores", "1")
    while not log.exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        assert "another run of the study" in copy.run(CELL, succeeds=False)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    assert not (copy.path / CELL).exists()

    copy.run(CELL)
    assert copy.tables() == finished.tables()


def test_ctrl_c_ends_an_endless_search_and_keeps_what_was_finished(finished, copy):
    search = "searches/paper/theta_-1/search_1.csv"
    copy.command = [sys.executable, "-m", "itemcast", "study"]
    endless = "search={paper: {iterations: 1000000}}"
    process = copy.start(f"results/{search}", "--cores", "1", "--config", endless)
    study = psutil.Process(process.pid)
    try:
        # Julia gives way to Ctrl-C only while it starts.
        while sum(job.cpu_times().user for job in julia_under(study)) < 5:
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.2)
        jobs = study.children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        output, _ = process.communicate(timeout=60)
        assert psutil.wait_procs(jobs, timeout=60)[1] == []
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert (process.returncode, output.splitlines()[-1]) == (130, "itemcast: interrupted")
    assert copy.tables() == {
        name: data for name, data in finished.tables().items() if name != search
    }
    assert copy.plan(f"results/{search}") == {"search": 1}


def julia_under(process):
    with suppress(psutil.NoSuchProcess):
        return [child for child in process.children(recursive=True) if child.name() == "julia"]
    return []


def test_a_wrong_config_fails_before_any_job(empty):
    empty.configure(search={"paper": {"iterations": "many"}})
    output = empty.run(succeeds=False)
    assert "search.paper.iterations is 'many'" in output
    assert "Traceback" not in output
    assert not empty.results.exists()


def test_a_file_replaces_one_pool_and_reruns_only_its_cells(copy, oracles):
    bank = Path(shutil.copy(oracles / "mirt_slope_intercept.csv", copy.path / "bank.csv"))
    copy.configure(pools={"test2": {"file": "bank.csv"}})
    assert copy.plan(TABLE) == {"pool": 1, "calibrate": 1, "predict": 2, "cell": 2, "table1": 1}
    copy.run(CELL)
    pool = pd.read_csv(copy.results / "pools/test2.csv")
    original = pd.read_csv(oracles / "bank.csv")
    assert list(pool.columns) == ["id", "a", "b", "c"]
    np.testing.assert_allclose(pool[["a", "b", "c"]], original[["a", "b", "c"]], atol=1e-4)

    bank.write_text("\n".join(bank.read_text().splitlines()[:-1]))
    os.utime(bank, (0, 0))
    assert copy.plan("results/pools/test2.csv") == {"pool": 1}, "an edit with an old date"
