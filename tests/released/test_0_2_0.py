import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

import itemcast

STORED = Path(__file__).with_name("0.2.0")
TESTS = json.loads((STORED / "sessions.json").read_text())
each_test = pytest.mark.parametrize("test", TESTS.values(), ids=TESTS)


@each_test
def test_a_stored_session_resumes_with_the_same_items_and_estimate(test):
    engine = itemcast.Engine(STORED / test["bank"], exposure=STORED / test["exposure"])
    assert engine.notes == []
    session = engine.resume(test["stored"])
    assert json.loads(session.to_json()) == json.loads(test["stored"])
    given = []
    for score in test["next_scores"]:
        given.append(session.next_item())
        session.record(score)
    assert given == test["next_items"]
    assert session.done
    assert session.estimate == pytest.approx(test["final_estimate"], abs=1e-4)


@each_test
def test_a_k_file_gives_back_its_k_and_every_setting(test):
    stored = pd.read_csv(STORED / test["exposure"])
    audit = itemcast.simulate(
        STORED / test["bank"], exposure=STORED / test["exposure"], examinees=300
    )
    assert audit.items["id"].tolist() == stored["id"].tolist()
    assert audit.k.tolist() == pytest.approx(stored["k"].tolist(), rel=1e-12)
    then, now = (yaml.safe_load(table["k_design"][0]) for table in (stored, audit.items))
    for record in (then, now):
        record.pop("list_files", None)
    assert {name: now[name] for name in then} == then
    assert audit.verdict.holds is not False


def test_the_formula_gives_its_stored_predictions():
    predicted = itemcast.predict(
        STORED / "bank.csv", scale=1.7, formula=STORED / "formula_relative.json", formula_only=True
    )
    stored = pd.read_csv(STORED / "formula_relative_predictions.csv")
    assert predicted.items["k_formula"].tolist() == pytest.approx(
        stored["k_formula"].tolist(), abs=1e-6
    )
