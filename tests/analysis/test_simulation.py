import pickle

import pandas as pd
import pytest
from made_up import logistic_bank

from itemcast import ItemcastError, simulate
from itemcast.exposure.audit import stress

BANK = logistic_bank([2, 1.5, 1], 0)


def one_item_test(exposure, **settings):
    return simulate(BANK, length=1, exposure=exposure, **{"examinees": 50_000, **settings})


@pytest.mark.parametrize(
    "exposure",
    [
        [0.4, 0.5, 1],
        pd.DataFrame({"id": ["i2", "i0", "i1"], "k": [1, 0.4, 0.5]}),
        pd.Series({"i2": 1, "i0": 0.4, "i1": 0.5}),
        pd.Series([0.4, 0.5, 1]),
        {"i2": 1, "i0": 0.4, "i1": 0.5},
    ],
)
def test_k_in_any_form_gives_the_closed_form_rates(exposure):
    items = one_item_test(exposure).items
    assert list(items.selection_rate) == pytest.approx([1, 0.6, 0.3], abs=0.01)
    assert list(items.exposure_rate) == pytest.approx([0.4, 0.3, 0.3], abs=0.01)


@pytest.mark.parametrize("cap, holds", [(0.45, True), (0.375, None), (0.35, False)])
def test_the_verdict_allows_for_sampling_error(cap, holds):
    result = one_item_test([0.25, 0.5, 1], max_exposure=cap)
    assert result.verdict.holds is holds
    assert result.verdict.lower < 0.375 < result.verdict.upper


def test_traces_are_the_first_of_the_examinees_counted():
    few, more = (one_item_test([0.4, 0.5, 1], examinees=900, traces=n) for n in (5, 900))
    pd.testing.assert_frame_equal(few.traces, more.traces.head(5))
    assert list(more.traces.id.value_counts().sort_index()) == list(few.tally.given)
    rejected = dict(zip(more.traces.id, more.traces.rejected, strict=True))
    assert rejected == {"i0": "", "i1": "i0", "i2": "i0|i1"}


def test_items_retire_from_a_bank_that_is_already_read():
    result = one_item_test(None, exclude="i0")
    assert list(result.items.id) == ["i1", "i2"]
    assert simulate(result.bank, result.design, examinees=5).bank.ids == ("i1", "i2")


@pytest.mark.parametrize(
    "settings, named",
    [
        ({"examinees": 0}, ("examinees",)),
        ({"examinees": 5, "traces": 6}, ("traces",)),
        ({"traces": 2.5}, ("traces",)),
        ({"enforce": False}, ("constraints", "enemies")),
    ],
)
def test_a_wrong_request_names_its_setting(settings, named):
    with pytest.raises(ItemcastError) as raised:
        one_item_test(None, **settings)
    assert raised.value.settings == named


@pytest.mark.parametrize("settings, fact", [({"exclude": "i9"}, "i9"), ({"scale": 1}, "1.7")])
def test_a_request_that_does_not_fit_the_bank_is_refused(settings, fact):
    with pytest.raises(ItemcastError, match=fact):
        one_item_test(None, **settings)


def test_a_series_with_numbers_for_ids_is_matched_by_id():
    bank = pd.DataFrame({"id": [1, 2, 3], "a": [2, 1.5, 1], "b": 0})
    k = pd.Series({3: 1, 1: 0.4, 2: 0.5})
    assert list(simulate(bank, scale=1, length=1, exposure=k, examinees=1).k) == [0.4, 0.5, 1]


def test_a_conditional_audit_sees_what_the_population_hides():
    """Only the few who answer the first item right go on to the hard one."""
    bank = logistic_bank([3, 1, 1], [1.5, 3, -0.5])
    design = {"length": 2, "first_estimate": 1.5, "max_exposure": 0.5, "estimator": "ml"}
    result = simulate(bank, design, conditional=True, examinees=20_000)
    hard = result.items.iloc[1]
    assert hard.population_exposure_rate < 0.12
    assert hard.exposure_rate > 0.99
    assert hard.worst_theta > 2.5
    assert result.verdict.items_over == 3
    assert "every ability" in result.verdict.population


def test_settings_come_from_files_and_frames(tmp_path):
    (tmp_path / "retired.txt").write_text("i0\n")
    (tmp_path / "design.yaml").write_text("length: 1\nexclude: retired.txt\n")
    result = simulate(
        BANK,
        tmp_path / "design.yaml",
        attributes=pd.DataFrame({"id": BANK.ids, "area": ["x", "x", "y"]}),
        content_column="area",
        content={"x": 0, "y": 1},
        abilities=pd.DataFrame({"theta": [1.5]}),
        examinees=1,
        traces=1,
    )
    assert result.bank.ids == ("i1", "i2")
    assert result.traces[["id", "true_theta"]].values.tolist() == [["i2", 1.5]]


def test_a_result_is_plain_data_that_can_be_audited_in_another_process():
    result = one_item_test([0.4, 0.5, 1], examinees=100)
    stored = pickle.dumps(result)
    found = stress(result)
    assert pickle.dumps(result) == stored
    assert stress(pickle.loads(stored)) == found
    assert found.at_worst_ability == pytest.approx(0.4)
