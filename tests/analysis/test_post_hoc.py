"""Real answers, against the plain reference engine and a Session that is fed the same ones."""

import json

import numpy as np
import pandas as pd
import pytest
import reference
from made_up import logistic_bank, mixed_bank, three_parameter_bank
from made_up_blueprints import made_up_blueprint
from refusals import refused

import itemcast
from itemcast.cli.app import main

pytestmark = pytest.mark.filterwarnings("ignore:.*Check the cap with")

BANK = mixed_bank(30, seed=3)


def answers_to(bank, people=12, blank=0.2, seed=0):
    random = np.random.default_rng(seed)
    thetas, columns = random.normal(size=people), {}
    for row, item in enumerate(bank.ids):
        below = reference.probabilities(bank, row, thetas).cumsum(axis=0)[:-1]
        scores = (random.random(people) > below).sum(axis=0)
        columns[item] = np.where(random.random(people) < blank, np.nan, scores)
    return pd.DataFrame({"person": [f"{n:03}" for n in range(people)], **columns})


def in_session(engine, row, number):
    blank = [item for item in engine.bank.ids if pd.isna(row[item])]
    session = engine.start(exclude=blank, seed=engine.design.seed, examinee=number)
    while not session.done:
        session.record(int(row[session.next_item()]))
    return session


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"stop_se": 5, "reporting_scale": (50, 10)},
        {"estimator": "map", "selection": "randomesque", "group_size": 3},
        {"content_column": "area", "content": {"x": 40, "y": 30, "z": 30}},
    ],
)
def test_each_test_is_that_of_a_session(settings):
    table, k = answers_to(BANK, blank=0.1), np.where(np.arange(30) % 4, 1, 0.5)
    settings = {"length": 6, "exposure": k, **settings}
    found = itemcast.simulate(BANK, responses=table, traces=12, **settings)
    engine = itemcast.Engine(BANK, unverified=True, **settings)
    for place, row in table.iterrows():
        session, ours = in_session(engine, row, place + 1), found.per_examinee.iloc[place]
        steps = found.traces[found.traces["examinee"] == row["person"]]
        assert (tuple(steps["id"]), tuple(steps["response"])) == (session.items, session.scores)
        assert (ours["estimate"], ours["se"]) == pytest.approx((session.estimate, session.se))
        assert (ours["examinee"], ours["stopped_by"]) == (row["person"], session.stopped_by)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ["eap", "map", "wle", "ml"])
def test_the_full_estimate_is_the_references(estimator):
    table = answers_to(BANK, people=5)
    found = itemcast.simulate(BANK, responses=table, length=4, final_estimator=estimator)
    rules, people = reference.Rules(BANK, itemcast.Design(estimator=estimator)), found.per_examinee
    expected = np.array(
        [
            rules.estimate(tuple((n, int(x)) for n, x in enumerate(row) if not np.isnan(x)))
            for row in table[list(BANK.ids)].to_numpy()
        ]
    )
    np.testing.assert_allclose(people[["full_estimate", "full_se"]], expected, atol=1e-3)
    errors = people["estimate"] - expected[:, 0]
    assert found.summary["rmse"] == pytest.approx(np.sqrt((errors**2).mean()), abs=1e-3)
    assert found.summary["bias"] == pytest.approx(errors.mean(), abs=1e-3)


def test_a_long_run_of_right_answers_then_wrong_ones_is_symmetric():
    bank = logistic_bank(2.0, np.zeros(800))
    table = pd.DataFrame([[1] * 400 + [0] * 400], columns=bank.ids)
    found = itemcast.simulate(bank, responses=table).per_examinee
    assert found["full_estimate"][0] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("selection", ["information", "progressive"])
def test_too_few_answers_end_only_that_test(selection):
    table = answers_to(BANK, people=40, blank=0)
    settings = {"length": 8, "selection": selection, "final_estimator": "map", "cut": 0}
    whole = itemcast.simulate(BANK, responses=table, **settings).per_examinee
    table.iloc[2, 4:], table.iloc[17, 1:] = np.nan, np.nan
    found = itemcast.simulate(BANK, responses=table, **settings)
    people = found.per_examinee
    pd.testing.assert_frame_equal(people.drop([2, 17]), whole.drop([2, 17]))
    assert people.loc[[2, 17], ["length", "stopped_by"]].values.tolist() == [
        [3, "answers"],
        [0, "answers"],
    ]
    assert people["estimate"][2] == pytest.approx(people["full_estimate"][2], abs=1e-4)
    assert people.loc[17, ["estimate", "full_estimate", "level"]].isna().all()
    assert (found.summary["examinees"], found.summary["tested"]) == (40, 39)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_under_a_blueprint_a_test_is_a_sessions_or_is_reported(seed):
    case = made_up_blueprint(seed, items=40, length=6, rows=3)
    table = answers_to(case.bank, people=30, blank=0.25, seed=seed)
    table.iloc[0, 4:] = np.nan
    people = itemcast.simulate(case.bank, case.design, responses=table).per_examinee
    engine = itemcast.Engine(case.bank, case.design, unverified=True)
    assert people["length"][0] == 0
    for place, row in table.iterrows():
        if people["length"][place]:
            expected = in_session(engine, row, place + 1).estimate
            assert people["estimate"][place] == pytest.approx(expected)
        else:
            with refused():
                in_session(engine, row, place + 1)


@pytest.mark.parametrize("named", [True, False])
def test_no_order_or_thread_changes_a_result(named):
    bank = three_parameter_bank(40)
    table = answers_to(bank, people=300).iloc[:, 0 if named else 1 :]
    settings = {"length": 10, "exposure": np.full(40, 0.6), "selection": "randomesque"}
    first = itemcast.simulate(bank, responses=table, threads=1, **settings)
    columns = [*table.columns[:named], *table.columns[named:][::-1]]
    shuffled = table.sample(frac=1, random_state=1)[columns]
    second = itemcast.simulate(bank, responses=shuffled, threads=3, **settings)
    assert second.summary == first.summary
    pd.testing.assert_frame_equal(second.items, first.items)
    expected = first.per_examinee["estimate"][shuffled.index]
    np.testing.assert_array_equal(second.per_examinee["estimate"], expected)


def test_other_columns_and_missing_items_are_listed():
    table = answers_to(BANK).drop(columns=["i4"]).assign(person="same", age=9)
    found = itemcast.simulate(BANK, responses=table, length=5)
    assert found.summary["response_columns_ignored"] == ["person", "age"]
    assert found.summary["items_without_column"] == ["i4"]
    assert found.items.loc[4, ["answered", "given"]].tolist() == [0, 0]
    assert found.per_examinee["examinee"].tolist() == list(range(1, 13))


def test_scores_from_one_are_asked_about():
    table = answers_to(BANK).set_index("person")
    with pytest.raises(itemcast.ItemcastError) as caught:
        itemcast.simulate(BANK, responses=table + 1)
    assert caught.value.suggestions == [{"lowest_score": 1}]
    found = itemcast.simulate(BANK, responses=table + 1, lowest_score=1)
    expected = itemcast.simulate(BANK, responses=table)
    pd.testing.assert_frame_equal(found.per_examinee, expected.per_examinee)
    with pytest.raises(itemcast.ItemcastError) as caught:
        itemcast.simulate(BANK, responses=table.clip(1, 1))
    assert caught.value.suggestions == [{"lowest_score": 1}, {"lowest_score": 0}]


@pytest.mark.parametrize("cell", [9, -1, 0.5, "B", 257, "inf"])
def test_a_cell_that_is_no_score_is_refused(cell):
    table = answers_to(BANK).astype(object)
    table.loc[6, "i7"] = cell
    with refused(items=["i7"], naming=["row 7", str(cell)]):
        itemcast.simulate(BANK, responses=table)


def test_a_row_whose_cells_have_shifted_is_refused(tmp_path):
    bank, path = logistic_bank(1.0, [-1, 1]), tmp_path / "answers.csv"
    path.write_text('who,age,i0,i1\n"a, b",1,0,1,\nc,1,1,0,1\n')
    with refused(naming="line 3"):
        itemcast.simulate(bank, responses=path, length=2)


def test_a_header_alone_is_refused(tmp_path):
    (path := tmp_path / "answers.csv").write_text("who,i0,i1\n")
    with refused(naming="answers.csv"):
        itemcast.simulate(BANK, responses=path)


def test_columns_that_cannot_be_matched_are_refused():
    table = answers_to(BANK)
    with refused(items=["i2"]):
        itemcast.simulate(BANK, responses=table.rename(columns={"i3": "i2"}))
    with refused("responses", items=["i3"]):
        itemcast.simulate(BANK, responses=table.rename(columns={"i3": "I3"}))
    with refused("responses", items=BANK.ids):
        itemcast.simulate(BANK, responses=table.add_prefix("X"))


@pytest.mark.parametrize(
    "setting",
    [
        *({"sittings": 2}, {"friends": 1}, {"examinees": 5}, {"conditional": True}),
        *({"theta": 0}, {"population_mean": 1}, {"enforce": False}, {"traces": 13}),
    ],
)
def test_settings_for_simulated_people_are_refused(setting):
    with refused(*setting):
        itemcast.simulate(BANK, responses=answers_to(BANK), length=5, **setting)


def test_nothing_of_it_passes_for_a_verified_test():
    found = itemcast.simulate(BANK, responses=answers_to(BANK), length=5, max_exposure=1)
    assert found.summary["cap_holds"] is None
    with refused():
        itemcast.Engine(BANK, exposure=found.items, unverified=True)
    with refused():
        itemcast.Engine(BANK, exposure=found)
    with refused("responses"):
        itemcast.audit_page(found)
    with refused("responses"):
        itemcast.design_file(found)
    with refused("responses", "lowest_score"):
        itemcast.simulate(BANK, lowest_score=1)


def test_the_command_keeps_names_as_text_and_its_input_safe(tmp_path):
    bank, given, out = tmp_path / "bank.csv", tmp_path / "traces.csv", tmp_path / "out"
    bank.write_text("id,a,b\n01,1,-1\n02,1.2,0\n03,0.9,1\n")
    given.write_text("who;03;01;02\n007;1;2;NA\n1e3;2;2;1\nNA;;1;1\n;;;\n")
    command = ["simulate", str(bank), "--scale", "1.7", "--length", "2", "--responses", str(given)]
    command += ["--lowest-score", "1", "-o"]
    assert main([*command, str(tmp_path)]) == 1
    assert main([*command, str(out), "--report", str(out / "page.html")]) == 1
    assert main([*command, str(out)]) == 0
    people = pd.read_csv(out / "per_examinee.csv", dtype=str, keep_default_na=False)
    assert people[["examinee", "answered"]].values.tolist() == [
        ["007", "2"],
        ["1e3", "3"],
        ["NA", "2"],
    ]
    assert json.loads((out / "summary.json").read_text())["examinees"] == 3
    assert main([*command[:6], "--examinees", "100", "-o", str(out)]) == 0
    assert not (out / "per_examinee.csv").exists()
