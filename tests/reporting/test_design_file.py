import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bank_text import EXAMPLES

import itemcast
from itemcast.cli import main

NAMING_FILES = ["k_design", "k_checksum"]
QUICK = "--scale 1.7 --length 2 --max-exposure 0.5 --margin 0.25"


@pytest.fixture(autouse=True)
def _beside_a_bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.read_csv(EXAMPLES / "bank.csv").head(40).to_csv("bank.csv", index=False)


def run(line):
    assert main(line.split()) == 0


def design_files():
    return {path.name: path.read_text(encoding="utf-8") for path in Path().glob("*.yaml")}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["calibrate", "predict"])
def test_the_file_repeats_k_after_the_lists_own_files_are_gone(command):
    Path("retired.txt").write_text("M001\nM002\n")
    people = pd.DataFrame({"theta": np.linspace(20, 80, 300), "weight": np.arange(300) + 1})
    people.to_csv("people.csv", index=False)
    lists = "--exclude retired.txt --abilities people.csv --reporting-scale 50 10 --seed 5"
    pd.read_csv("bank.csv").head(35).to_csv("pool.csv", index=False)
    lists += " --pool pool.csv --exempt M010"
    run(f"{command} bank.csv {QUICK} {lists} -o out/k.csv")
    for name in ("retired.txt", "people.csv", "pool.csv"):
        Path(name).unlink()
    run(f"{command} bank.csv --design out/k.design.yaml -o again.csv")
    first, again = (
        pd.read_csv(name).drop(columns=NAMING_FILES) for name in ("out/k.csv", "again.csv")
    )
    pd.testing.assert_frame_equal(first, again)
    assert len(again) == 33

    under_k = "--exposure again.csv --examinees 500"
    first = "--design out/k.design.yaml --exclude M003"
    run(f"simulate bank.csv {first} {under_k} --report one.html -o one")
    run(f"simulate bank.csv --design one/items.design.yaml {under_k} --report two.html -o two")
    assert Path("one/summary.json").read_bytes() == Path("two/summary.json").read_bytes()
    one, two = (
        re.findall(rb"\b[0-9a-f]{64}<", Path(n).read_bytes()) for n in ("one.html", "two.html")
    )
    assert one == two != []


@pytest.mark.slow
def test_the_file_repeats_an_audit_of_a_blueprint_after_its_folder_has_moved(tmp_path):
    shutil.copytree(EXAMPLES / "blueprint", "old")
    flags = "--no-enforce --examinees 500"
    run(f"simulate old/bank.csv --design {tmp_path}/old/design.yaml {flags} -o old")
    assert Path("old/design.yaml").read_text() == (EXAMPLES / "blueprint/design.yaml").read_text()
    Path("old").rename("new")
    run(f"simulate new/bank.csv --design new/items.design.yaml {flags} -o again")
    for name in ("summary.json", "blueprint.csv"):
        assert Path("new", name).read_bytes() == Path("again", name).read_bytes()


@pytest.mark.slow
def test_only_our_own_unedited_file_is_replaced_and_never_an_input():
    run(f"calibrate bank.csv {QUICK} -o k.csv")
    run(f"calibrate bank.csv {QUICK} --seed 2 -o k.csv")
    ours = design_files()
    assert list(ours) == ["k.design.yaml"]
    assert "seed: 2" in ours["k.design.yaml"]
    run("calibrate bank.csv --design k.design.yaml -o k.csv")
    assert design_files() == ours

    run("calibrate bank.csv --design k.design.yaml --seed 3 -o k.csv")
    assert design_files()["k.design.yaml"] == ours["k.design.yaml"]
    assert "seed: 3" in design_files()["k.design-2.yaml"]

    edited = ours["k.design.yaml"] + "# Approved.\n"
    Path("k.design.yaml").write_text(edited, encoding="utf-8")
    run(f"calibrate bank.csv {QUICK} --seed 4 -o k.csv")
    assert design_files()["k.design.yaml"] == edited
    assert "seed: 4" in design_files()["k.design-2.yaml"]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/null").exists(), reason="needs a device")
def test_a_stream_gets_no_design_file(capsys):
    run(f"calibrate bank.csv {QUICK} -o /dev/null")
    assert ".yaml" not in capsys.readouterr().out


def test_attributes_in_a_dataframe_are_refused_and_not_dropped():
    labels = pd.read_csv("bank.csv")[["id"]].assign(colour="red")
    result = itemcast.simulate("bank.csv", scale=1.7, attributes=labels, examinees=10)
    with pytest.raises(itemcast.ItemcastError) as refusal:
        itemcast.design_file(result)
    assert "attributes" in refusal.value.settings
