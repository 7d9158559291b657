import pytest

from itemcast import Design, ItemcastError
from itemcast.design.load import load_design


def read(tmp_path, text):
    (tmp_path / "design.yaml").write_text(text)
    return load_design(tmp_path / "design.yaml")


def test_ids_and_areas_stay_as_typed(tmp_path):
    design = read(tmp_path, "exclude: [0042, 1.10]\ncontent: {No: 50, 1.10: 50}\ncontent_column: x")
    assert (design.exclude, design.content) == (("0042", "1.10"), {"No": 50, "1.10": 50})


def test_an_empty_value_sets_nothing(tmp_path):
    assert read(tmp_path, "theta: null\nties:\nseed: ~\nlength: 20").model_fields_set == {"length"}


def test_names_may_be_spelled_like_flags_and_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "old.txt").write_text("0042\n")
    (tmp_path / "thetas.txt").write_text("0.5\n")
    text = "Max-Exposure: 0.3\nattributes: areas.csv\nexclude: old.txt\nabilities: thetas.txt"
    assert read(tmp_path, text) == Design(
        max_exposure=0.3, attributes=tmp_path / "areas.csv", exclude=["0042"], abilities=[0.5]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no settings"),
        ("- length", "holds no settings"),
        ("seed: 1\nlength: [", "line 2"),
        ("length: 20\nlength: 30", "length is given twice"),
        ("stop_se: 1\nstop-se: 2", "stop_se is given twice"),
        ("content: {x: 50, x: 50}", "x is given twice"),
        ("length: \x00", "not YAML"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, text, message):
    with pytest.raises(ItemcastError, match=f"design.yaml.*{message}"):
        read(tmp_path, text)
