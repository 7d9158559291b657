from base64 import b64decode
from xml.etree import ElementTree

import matplotlib
import pytest

from itemcast.reporting.style import embed_figure, new_figure, save_figure, styled, use_log_scale


@styled
def draw(label="a label"):
    figure, axes = new_figure()
    axes.plot([1, 1000], [0, 1])
    axes.set_title(label)
    use_log_scale(axes, "x")
    return figure


def texts(figure):
    svg = ElementTree.fromstring(b64decode(embed_figure(figure).split(",")[1]))
    return [element.text for element in svg.findall(".//{*}text")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("label", ["$5 to $10", r"$\frac{$", "<b>&amp;</b>", "読解"])
def test_labels_stay_text(label):
    assert label in texts(draw(label))


def test_log_ticks_are_plain_numbers():
    assert {"1", "10", "100", "1,000"} <= set(texts(draw()))


@pytest.mark.parametrize("suffix", ["svg", "png", "pdf"])
def test_files_ignore_the_clock_and_the_callers_settings(tmp_path, monkeypatch, suffix):
    first, second = tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix}"
    save_figure(draw(), first)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    with matplotlib.rc_context({"axes.facecolor": "red", "font.size": 30}):
        save_figure(draw(), second)
        assert matplotlib.rcParams["font.size"] == 30
    assert first.read_bytes() == second.read_bytes()
