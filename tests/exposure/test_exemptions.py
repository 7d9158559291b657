""" "Holds" covers every item, but for those that the user asked to exempt."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_blueprints import row
from refusals import refused

from itemcast import CapError, Engine, UnverifiedError, calibrate, compare, monitor, simulate

FAULTS = Path(__file__).parents[1] / "faults"
BANK = FAULTS / "rare.bank.csv"
QUICK = {"scale": 1.7, "margin": 0.25, "max_exposure": 0.4}
RARE = {**QUICK, "constraints": FAULTS / "rare.constraints.csv", "exclude": ["M004"]}


@pytest.fixture(scope="module")
def exempted():
    return calibrate(BANK, **RARE, exempt=["M005"])


def test_an_item_that_rows_only_imply_breaks_the_cap(exempted):
    with pytest.raises(CapError) as caught:
        calibrate(BANK, **RARE)
    assert (caught.value.items, caught.value.suggestions) == (("M005",), [{"exempt": ["M005"]}])
    audit = simulate(BANK, exposure=exempted, exempt=None, examinees=3)
    assert (audit.verdict.holds, audit.verdict.highest) == (False, 1)
    designs = compare(BANK, vary={"exempt": [None, ["M005"]]}, **RARE, examinees=1000).designs
    assert designs["reason"].notna().tolist() == [True, False]


def test_an_exemption_is_recorded_and_covers_no_other_item(exempted):
    assert (exempted.verdict.holds, exempted.verdict.exempt) == (True, ("item M005",))
    others = exempted.items.set_index("id")["exposure_rate"]
    assert (others.pop("M005"), others.max() <= 0.4) == (1, True)
    assert Engine(BANK, exposure=exempted.items).design.exempt == ("M005",)


def test_an_include_row_asks_for_its_items_alone():
    rows = [row("Number", "", 6, 6), row("Include", 'ID == "M001"')]
    assert calibrate(BANK, **QUICK, constraints=rows).verdict.exempt == ("item M001",)
    with refused("exempt", items=["M002"]):
        calibrate(BANK, **QUICK, constraints=[*rows, row("AllOrNone", 'ID %in% c("M001", "M002")')])


def test_the_monitor_holds_a_forced_item_to_the_cap_unless_it_is_exempt(exempted):
    counts = pd.DataFrame({"id": exempted.bank.ids, "count": exempted.tally.given})
    seen = {"exposure": exempted, "counts": counts, "examinees": exempted.tally.examinees}
    assert not monitor(BANK, **seen).alarm
    items = monitor(BANK, **seen, exempt=None).items
    assert items.loc[items["over_cap"], "id"].tolist() == ["M005"]


def test_without_a_blueprint_an_exempt_item_is_left_uncontrolled():
    test = {**QUICK, "length": 3}
    first = simulate(BANK, **test, examinees=50).verdict.worst_item
    result = calibrate(BANK, **test, exempt=first)
    rates = result.items.set_index("id")
    assert rates.loc[first, ["k", "exposure_rate"]].tolist() == [1, 1]
    assert result.verdict.holds
    assert rates["exposure_rate"].drop(first).max() <= 0.4
    with refused("exempt", items=["M5"]):
        calibrate(BANK, **test, exempt="M5")


def as_format_1(items):
    line = items["k_design"].str.replace(
        r"(exempt: (\[.*?\]|null), |, cap_holds: \w+)", "", regex=True
    )
    return items.drop(columns="k_checksum").assign(k_format=1, k_design=line)


def test_format_1_exempts_what_its_test_forced_and_nothing_more(exempted):
    assert Engine(BANK, exposure=as_format_1(exempted.items)).design.exempt == ("M005",)

    loose = {**RARE, "exclude": [], "max_exposure": 0.7}
    both = calibrate(BANK, **loose)
    audit = simulate(BANK, exposure=as_format_1(both.items), exclude="M004", examinees=50)
    assert (audit.verdict.holds, audit.verdict.exempt) == (False, ())

    first = simulate(BANK, **loose, examinees=20).verdict.worst_item
    freed = both.items[["id"]].assign(k=np.where(both.items["id"] == first, 1, both.k))
    with pytest.raises(UnverifiedError):
        Engine(
            BANK, exposure=as_format_1(simulate(BANK, **loose, exposure=freed, examinees=500).items)
        )
