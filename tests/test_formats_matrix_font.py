"""Typed weight matrices, and text drawn from a font."""

import numpy as np
import pytest

from assoc_cli.errors import AssocError
from assoc_cli.formats.font import render_text
from assoc_cli.formats.matrix import read_matrix

MATRIX = [[0, -0.5, 2], [0.25, 0, -1]]


@pytest.mark.parametrize(
    "text",
    [
        "0 -1/2 2\n1/4 0 \u22121\n",
        "# weights\n0,-0.5,2\n\n.25,0,-1e0\n",
        "0;-0,5;2\r\n0,25;0;-1\r\n",
        "0; -0.5; 2\n0.25; 0; -1\n",
        "0\t-0,5\t2\n0,25\t0\t-1",
        "0 -0,5 2\n0,25 0 -1",
        "W = [0 -1/2 2; 1/4 0 -1];",
        "0, -1/2, 2; 1/4, 0, -1",
        "W = np.array([[0, -0.5, 2],\n    [0.25, 0, -1]])",
        "[[ 0.   -0.5\n   2.  ]\n [ 0.25  0.   -1.  ]]",
        "| 0 -1/2 2 |\n| 1/4 0 -1 |",
    ],
)
def test_a_matrix_as_typed(tmp_path, text):
    (tmp_path / "w.txt").write_bytes(text.encode())
    assert read_matrix(tmp_path / "w.txt").tolist() == MATRIX


def test_a_matrix_from_numpy(tmp_path):
    np.save(tmp_path / "w.npy", np.array(MATRIX, np.float32))
    assert read_matrix(tmp_path / "w.npy").tolist() == MATRIX


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1\n1\n", "line 2: this row has 1 value"),
        ("0 1\n1/0 0\n", "line 2: 1/0 is not a finite"),
        ("0 nan\n", "nan is not a finite"),
        ("\n", "no numbers"),
    ],
)
def test_a_bad_matrix(tmp_path, text, message):
    (tmp_path / "w.txt").write_text(text)
    with pytest.raises(AssocError, match=message):
        read_matrix(tmp_path / "w.txt")


def test_glyphs_share_a_baseline():
    patterns = render_text("Hxp", shape=(20, 12))
    assert (patterns.labels, patterns.shape) == (("H", "x", "p"), (20, 12))
    capital, small, descending = (
        np.flatnonzero((glyph > 0).any(axis=1)) for glyph in patterns.cells.reshape(3, 20, 12)
    )
    assert capital[0] < small[0]
    assert capital[-1] == small[-1] < descending[-1]


def test_a_missing_glyph_or_font_is_an_error(tmp_path):
    with pytest.raises(AssocError, match="no glyph for 猫"):
        render_text("A猫")
    (tmp_path / "a.ttf").write_text("junk")
    with pytest.raises(AssocError, match="not a scalable font"):
        render_text("A", font=tmp_path / "a.ttf")
