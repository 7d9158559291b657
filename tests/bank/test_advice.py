"""For each file in tests/formats and tests/faults, every flag that is printed leads somewhere."""

import shlex
from argparse import ArgumentParser

import numpy as np
import pandas as pd
import pytest
from bank_text import FAULTS, PUBLISHED, SCALES, assert_holds, expected_items

from itemcast.bank.read import read_bank
from itemcast.cli.design_flags import add_design_flags, typed_settings
from itemcast.errors import ItemcastError
from itemcast.messages import as_flag, with_flags

PARSER = ArgumentParser()
add_design_flags(PARSER)


def stored(name):
    return pd.read_csv(FAULTS / f"{name}.expected.csv", dtype={"id": str})


def items(**columns):
    return pd.DataFrame(columns)


GUESSING = pd.read_csv(FAULTS / "guessing-as-se.csv").rename(columns={"se_c": "c"})
READ = {
    "numbered-parameters.csv": stored("numbered-parameters"),
    "param-dot.csv": stored("param-dot"),
    "pool.json": stored("pool"),
    "irtpro-gpc-prm.txt": items(
        id=["G1", "G2"], model=["GPC", "2PL"], a=[2, 1.4], b1=[-0.25, -0.5], b2=[0.75, np.nan]
    ),
    "concerto-mgrm.csv": stored("concerto-mgrm"),
    "erm-betapar.csv": items(id=["beta E1", "beta E2", "beta E3"], a=1, b=[-1.42, 0.31, 1.11]),
}
ASKED = {
    "catquiz-rasch.csv": items(id=["GEO-1", "GEO-2", "GEO-3"], a=1, b=[0.3, -0.7, 1.2]),
    "guessing-as-se.csv": GUESSING,
    "ltm-gpcm-intercepts.csv": items(
        id=["P1", "P2", "P3"],
        model="GPC",
        a=[2, 1.5, 1.2],
        b1=[-1, -1, -0.5],
        b2=[-0.2, 0.2, 0.5],
        b3=[0.8, 1.6, 1.5],
    ),
}
REFUSED = {
    "rescaled-other-name.csv": "scale scores",
    "winsteps-uscale-4.55.txt": "USCALE",
    "winsteps-uscale-minus1.txt": "reversed",
    "winsteps-umean50-uscale10.txt": "UMEAN",
    "winsteps-hard-pcm.txt": "partial credit",
    "catquiz-json.csv": "JSON",
    "tam-xsi.csv": "one step",
    "dexter-weighted.csv": "item_score",
    "concerto-blank.csv": "blank",
    "conquest.shw": "ConQuest",
    "table.jmetrik": "jMetrik",
    "mplus.out": "Mplus",
}


def endings(path, keywords, flags=()):
    """Each bank, or refusal with no flag, that advice leads to. The first choices come first."""
    typed = typed_settings(PARSER.parse_args([str(path), *flags]))
    try:
        bank = read_bank(path, **keywords)
    except ItemcastError as error:
        with pytest.raises(ItemcastError):
            read_bank(path, **typed)
        if not error.suggestions:
            yield error
        for suggestion in error.suggestions:
            assert keywords | suggestion != keywords, error
            printed = [as_flag(name, value) for name, value in suggestion.items()]
            assert all(flag in with_flags(str(error)) for flag in printed)
            more = [*flags, *shlex.split(" ".join(printed))]
            assert len(more) < 20, error
            yield from endings(path, keywords | suggestion, more)
    else:
        np.testing.assert_array_equal(read_bank(path, **typed).steps, bank.steps)
        yield bank


def endings_on(path, scale):
    return list(endings(path, {"scale": scale}, ["--scale", str(scale)] if scale else []))


@pytest.mark.parametrize("name", READ)
def test_all_advice_gives_the_right_bank(name):
    for bank in endings_on(FAULTS / name, 1):
        assert_holds(bank, READ[name])


@pytest.mark.parametrize("name", ASKED)
def test_a_question_s_first_answer_is_right_and_the_other_opens_too(name):
    first, other = endings_on(FAULTS / name, 1)
    assert_holds(first, ASKED[name])
    assert other.ids == first.ids


@pytest.mark.parametrize(("name", "cause"), REFUSED.items())
def test_no_advice_leads_past_the_real_cause(name, cause):
    for ending in endings_on(FAULTS / name, 1):
        assert isinstance(ending, ItemcastError)
        assert cause in str(ending).removeprefix(str(FAULTS / name))


@pytest.mark.parametrize("name", SCALES)
def test_the_advice_on_a_published_shape_reaches_its_parameters(name):
    first, *_ = endings_on(PUBLISHED / name, SCALES[name])
    if (PUBLISHED / name).with_suffix(".expected.csv").exists():
        assert_holds(first, expected_items(name))
