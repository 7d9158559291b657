import re

import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES
from html_pages import Page

import itemcast
from itemcast.blueprint.build import build_blueprint
from itemcast.messages import as_flag, list_some
from itemcast.reporting.secrets import Secrets

STYLES = ["QX{}", "{}", "unit {} (α)"]
"""Each item's number has six digits, so that a test can tell it from any figure."""


def made_up_bank(style, rng, size=150):
    ids = [style.format(n) for n in rng.choice(np.arange(700_000, 800_000), size, replace=False)]
    return pd.DataFrame({"id": ids, "a": rng.uniform(0.6, 1.4, size), "b": rng.normal(size=size)})


def named(html, ids):
    found = set(re.findall(r"\b7\d{5}\b|(?<=QX)\d{6}", Page(html).everything))
    return {each for each in ids if re.search(r"\d{6}", each)[0] in found}


def among(ids):
    return "ID %in% c({})".format(", ".join(f'"{each}"' for each in ids))


def rows(*stated):
    columns = ["CONSTRAINT_ID", "TYPE", "WHAT", "CONDITION", "LB", "UB"]
    return pd.DataFrame([(f"R{n}", *row) for n, row in enumerate(stated)], columns=columns)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("count", [1, 2, 8, 30])
@pytest.mark.parametrize(
    "wording",
    [
        lambda ids: f"{len(ids)} item{'s' * (len(ids) > 1)} left the bank: {list_some(ids)}.",
        lambda ids: f"Skipped ({len(ids)}): {list_some(ids, len(ids))}.",
        lambda ids: ", ".join(f"item {each}" for each in ids),
        lambda ids: f"If everyone may see them, give {as_flag('exempt', ids)}.",
        lambda ids: f"R1 (all items with {among(ids)})",
        lambda ids: f"R1 (all items with {among(ids)[:57]}...)",
        lambda ids: " | ".join(f"id == '{each}'" for each in ids),
    ],
)
def test_no_id_is_left_in_a_sentence_even_if_it_has_left_the_bank(style, count, wording):
    table = made_up_bank(style, np.random.default_rng(count), 40)
    secrets = Secrets([itemcast.read_bank(table.tail(10), 1)])
    hidden = secrets.hide(wording(list(table["id"][:count])))
    assert not re.search(r"7\d\d", hidden)
    assert secrets.hide(hidden) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "The cap of 0.2 holds in 20 items, with 95% confidence, for mean 0, SD 1.",
        "No other design beats designs 1, 2 and 4 to 9.",
        "2 to 4 items with DOK %in% c(1, 2, 3)",
        "Tests: 30. Rows set aside: 1,020 repeated, 12 undated.",
        "cuts at 10, 20 and 30",
    ],
)
def test_figures_are_not_taken_for_ids_that_are_row_numbers(text):
    bank = itemcast.read_bank(pd.DataFrame({"a": 1, "b": np.linspace(-2, 2, 120)}), 1)
    assert Secrets([bank]).hide(text) == text


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_an_audit_names_few_items_and_no_list(style):
    bank = made_up_bank(style, np.random.default_rng(1))
    ids = list(bank["id"])
    bank.loc[100:129, "b"] = np.nan
    design = {"scale": 1.7, "length": 6, "max_exposure": 0.4, "skip_unusable": True}
    design |= {"exclude": ids[:30], "enemies": list(zip(ids[30:60], ids[60:90], strict=True))}
    design |= {"pool": ids[:140], "exempt": ids[92:100]}
    design["constraints"] = rows(
        ("Include", "Item", among(ids[90:92]), "", ""),
        ("Number", "Item", among(ids[30:70]), 1, 3),
    )
    k = dict(zip(ids, np.linspace(1, 0.6, len(ids)), strict=True)) | dict.fromkeys(ids[90:92], 1)
    result = itemcast.simulate(bank, design, exposure=k, examinees=300, margin=0.25)
    html = itemcast.audit_page(result)
    shown = named(html, ids)
    assert 10 <= len(shown) <= 25
    assert shown.isdisjoint([*ids[:30], *ids[90:130], *ids[140:]])
    assert re.findall(r"(\d+) \w+, [0-9a-f]{64}", html)[1:] == ["140", "8", "2", "30"]
    asked = Page(html).table("Constraint")["Asks for"]
    assert not named(" ".join(asked), ids)
    assert re.findall(r"(\d+) (?:ids|groups)", " ".join(asked)) == ["2", "40", "30"]


@pytest.mark.slow
def test_passages_count_among_the_few():
    folder = EXAMPLES / "blueprint"
    result = itemcast.simulate(
        folder / "bank.csv", folder / "design.yaml", examinees=200, max_exposure=1, margin=0.25
    )
    words = set(re.findall(r"\w+", Page(itemcast.audit_page(result)).everything))
    passages = words.intersection(result.blueprint.passages["id"])
    assert passages
    assert len(passages | words.intersection(result.bank.ids)) <= 25


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_a_comparison_names_no_list_in_a_name_or_a_reason(style):
    bank = made_up_bank(style, np.random.default_rng(2), 60)
    ids = list(bank["id"])
    impossible = rows(("Include", "Item", among(ids[30:50]), "", ""))
    vary = {"exclude": [ids[:1], ids[1:9], ids[9:17]], "constraints": [None, impossible]}
    design = {"scale": 1.7, "length": 3, "max_exposure": 0.5, "margin": 0.25}
    comparison = itemcast.compare(bank, design, vary=vary, examinees=1000)
    worst = {result.verdict.worst_item for result in comparison.calibrations.values()}
    html = itemcast.comparison_page(comparison)
    assert named(html, ids) <= worst - set(ids[:17])
    assert "exclude=list 3" in html
    vary = {"pool": [None, ids[:8], ids[:30]], "exempt": [ids[:1], ids[1:5]]}
    html = itemcast.comparison_page(itemcast.compare(bank, design, vary=vary, examinees=1000))
    assert not named(" ".join(Page(html).table("No.")["Design"]), ids)
    assert "pool=none" in html


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_a_monitors_page_names_few_of_many_faulty_items(style):
    bank = made_up_bank(style, np.random.default_rng(3), 80)
    ids, design = list(bank["id"]), {"scale": 1.7, "length": 12, "margin": 0.25}
    k = itemcast.calibrate(bank, design, max_exposure=0.3, exclude=ids[:10])
    drifted = bank.assign(b=bank["b"] + np.resize([1.5, -1.5], len(bank)))
    log = itemcast.simulate(drifted, design, examinees=1500, traces=1500).traces
    log = log[["examinee", "position", "id", "response"]]
    html = itemcast.monitor_page(itemcast.monitor(bank, exposure=k, log=log))
    assert 10 <= len(named(html, ids)) <= 25
    assert not named(html, ids[:10])


@pytest.mark.parametrize(
    ("name", "condition"),
    [
        ("R{n}", "ID.isin([{0}, {1}])"),
        ("R{n}", '"{0}" == ID | "{1}" == ID'),
        ("R{n}", '(ID) %in% c("{0}", "{1}")'),
        ("R{n}", 'code %in% c("QX{0}", "QX{1}")'),
        ("{0}x{1}", 'ID %in% c("{0}", "{1}")'),
        ("E{0}_{1}", 'ID %in% c("{0}", "{1}")'),
    ],
)
def test_no_spelling_of_a_row_shows_its_ids(name, condition):
    table = made_up_bank("{}", np.random.default_rng(4), 40)
    ids, bank = list(table["id"]), itemcast.read_bank(table.assign(code="QX" + table["id"]), 1)
    stated = rows(*(("Enemy", "Item", condition.format(*ids[n:]), "", "") for n in (0, 2, 4)))
    stated["CONSTRAINT_ID"] = [name.format(*ids[n:], n=n) for n in (0, 2, 4)]
    design = itemcast.Design(constraints=stated, length=3)
    secrets = Secrets([bank])
    secrets.withhold_rows(bank, design)
    for row in build_blueprint(bank, design).constraints:
        assert not re.search(r"7\d{5}", secrets.hide(str(row)))
