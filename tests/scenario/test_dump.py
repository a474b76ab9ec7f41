import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.scenario.document import Document
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.load import catalogue

TRAPS = ["1.10", "010", "no", "tRue", "null", "~", "", "09.5", "1e3", "<", "a: b", "*", "{{ x }}", "2026-01-01", "-0"]


def again(data):
    return Document(scenario_text(data), "again.yaml").data


def test_the_catalogue_reads_back_as_it_was():
    for path in catalogue().values():
        data = Document.read(path).data
        assert repr(again(data)) == repr(data)


@given(st.sampled_from(TRAPS) | st.text())
def test_text_stays_text(text):
    data = {"description": text, "steps": [{"cli": text, "expect": {"contains": [text]}}]}
    assert repr(again(data)) == repr(data)


@pytest.mark.parametrize("number", ["1.10", "01.50", "-2.0"])
def test_a_number_keeps_its_spelling(number):
    assert again(Document(f"name: {number}", "x").data)["name"].text == number
