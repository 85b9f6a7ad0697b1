import csv
import io
from pathlib import PurePosixPath

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cept_hf.core.formulas import guarded, unguarded
from cept_hf.writers import write_csv

TRICKY = st.text(" \t\r\n;,\"'=+-@＝a1", max_size=12)


@settings(max_examples=200)
@given(TRICKY)
@example("hi;=1+1;x")
@example('one\n"=1+1"')
def test_no_separator_makes_a_formula_of_any_cell(text):
    turn = {"index": 0, "speaker": text, "text": text, "label": text, "score": 1, text: [text]}
    stream = io.StringIO(newline="")
    write_csv([{"id": text, "turns": [turn], "file": PurePosixPath(text)}], stream)
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(stream.getvalue(), newline=""), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]


@settings(max_examples=200)
@given(TRICKY)
def test_the_guard_comes_off_exactly(text):
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize("text", ["1 + 1 = 2; fine", "well, -5 isn't much", "mail a@b.c\nplease"])
def test_other_text_is_left_alone(text):
    assert guarded(text) == text
