"""The items in use: a pool of a master bank, less any exclusions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_blueprints import row
from refusals import refused
from scripted import finish

from itemcast import Design, Engine, calibrate, read_bank, simulate, write_table
from itemcast.cli import main
from itemcast.design.load import load_design
from itemcast.kfile.differences import Change

IDS = [f"item{number:04}" for number in range(300)]
MASTER = pd.DataFrame({"id": IDS, "a": np.linspace(0.6, 1.8, 300), "b": np.sin(np.arange(300))})
POOL = IDS[::2]
TEST = {"scale": 1.7, "length": 4, "max_exposure": 0.3, "margin": 0.2}
ENEMIES = [[IDS[298], IDS[296], IDS[1]], [IDS[3], IDS[5]]]


@pytest.fixture(autouse=True)
def _beside_a_master_bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(MASTER, "master.csv")
    write_table(MASTER[::2], "pool.csv")
    Path("ids.txt").write_text("\n".join(POOL))


@pytest.mark.parametrize(
    "pool", ["ids.txt", Path("pool.csv"), POOL, MASTER[::2], read_bank(MASTER[::2], 1.7)]
)
def test_a_pool_is_the_same_test_as_a_bank_of_its_items(pool):
    alone = simulate("pool.csv", **TEST, examinees=200)
    for master in ("master.csv", read_bank(MASTER, 1.7)):
        pooled = simulate(master, **TEST, pool=pool, examinees=200)
        assert pooled.items["id"].tolist() == POOL
        assert pooled.tally.given.tolist() == alone.tally.given.tolist()


@pytest.mark.parametrize("bank", ["master.csv", "pool.csv"])
def test_the_master_s_enemies_and_constraints_apply(bank):
    rows = [row("Number", "", 4, 4), row("Enemy", f'ID %in% c("{IDS[7]}", "{IDS[9]}")')]
    rows.append(row("Exclude", f'ID %in% c("{IDS[294]}", "{IDS[11]}")'))
    test = {"scale": 1.7, "max_exposure": 1, "enemies": ENEMIES, "constraints": rows}
    engine = Engine(bank, pool="ids.txt", **test)
    given = set(finish(engine.start(exclude=[IDS[1], IDS[292]]), [1, 0, 1, 0]).id)
    assert given <= set(POOL) - {IDS[294], IDS[292]}
    assert not given >= {IDS[298], IDS[296]}
    with refused(items=["ITEM0000"]):
        engine.start(exclude="ITEM0000")


def test_an_id_that_the_master_lacks_is_still_an_error():
    with refused("pool", items=["other"]):
        simulate(MASTER, **TEST, pool=[*POOL, "other"])
    with refused(items=["other"]):
        simulate(MASTER, **TEST, pool=POOL, enemies=[[IDS[0], "other"]])


@pytest.mark.parametrize("size", [30, 150], ids=["short", "long"])
def test_k_keeps_its_pool_when_the_master_grows_or_the_file_is_gone(size):
    Path("ids.txt").write_text("\n".join(POOL[-size:]))
    result = calibrate("master.csv", **TEST, pool="ids.txt", exclude=IDS[298], enemies=ENEMIES)
    write_table(result.items, "k.csv")
    grown = pd.concat([MASTER, MASTER[:1].assign(id="new")])
    assert Engine(grown, exposure="k.csv").bank.ids == tuple(POOL[-size:-1])
    left = simulate(MASTER.drop(index=290), exposure="k.csv", examinees=9).differences
    assert [(each.kind, each.items) for each in left] == [(Change.ITEMS_LEFT, (IDS[290],))]

    Path("ids.txt").write_text("\n".join(POOL[-size + 1 :]))
    with refused("pool", naming="ids.txt"):
        Engine(MASTER, exposure="k.csv")
    Path("ids.txt").unlink()
    for bank in (grown, MASTER[::2][-size:]):
        assert Engine(bank, exposure="k.csv").bank.ids == tuple(POOL[-size:-1])


def test_exclusions_add_to_a_design_s_and_none_clears_them():
    Path("d.yaml").write_text("exclude: ids.txt\n")
    for design in (
        "d.yaml",
        {"exclude": POOL},
        Design(exclude=Path("ids.txt")),
        load_design("d.yaml"),
    ):
        assert load_design(design, exclude=[IDS[1], IDS[0]]).exclude == (*POOL, IDS[1])
        assert load_design(design, exclude=None).exclude == ()
        assert load_design(design, exclude=[None, IDS[1]]).exclude == (IDS[1],)
    assert Design(exclude="a").replace(exclude="b").exclude == ("a", "b")
    assert load_design("d.yaml", exclude=IDS[1]).files == [Path("ids.txt")]
    assert load_design("d.yaml", exclude=None).files == []

    for flags, size in {IDS[1]: 149, "none": 300, f"none {IDS[1]}": 299}.items():
        words = f"simulate master.csv --design d.yaml --scale 1.7 --examinees 9 --exclude {flags}"
        assert main([*words.split(), "-o", "out"]) == 0
        assert len(pd.read_csv("out/items.csv")) == size
