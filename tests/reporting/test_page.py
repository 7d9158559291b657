import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemcast.reporting.page import counted, number, percent, render_page
from itemcast.reporting.style import new_figure

TEMPLATE = """
{% extends "base.html" %}
{% import "parts.html" as parts %}
{% block title %}{{ text }}{% endblock %}
{% block content %}
{{ parts.settings({text: text}) }}
{% if figure %}{% call parts.figure(figure, text) %}{{ text }}{% endcall %}{% endif %}
{% endblock %}
"""


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("templates") / "own.html.j2"
    path.write_text(TEMPLATE)
    return path


@given(st.text("<>&\"'{}%/ab$", min_size=1))
def test_text_stays_text(template, text):
    page = render_page(template, text=text, figure=None)
    heading = re.search("<h1>([^<>]*)</h1>", page).group(1)
    assert html.unescape(heading) == text


def test_a_page_refers_to_nothing_outside_itself(template):
    page = render_page(template, text='"><script>', figure=new_figure()[0])
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert [address.split(",")[0] for address in addresses] == ["data:image/svg+xml;base64"]
    assert "<script" not in page
    assert "url(" not in page


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(-0.12345), "−0.123"),
        (number(-0.0001), "0.000"),
        (number(float("nan")), "–"),
        (number(36000, 0), "36,000"),
        (percent(0.1234, 1), "12.3%"),
        (counted(1, "item"), "1 item"),
        (counted(3600, "item"), "3,600 items"),
    ],
)
def test_numbers_are_typeset(text, expected):
    assert text == expected
