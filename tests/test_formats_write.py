"""Whatever is written reads back the same, or is reported as dropped."""

import io
import json
import stat
import sys
from unittest.mock import patch

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from assoc_cli.errors import AssocError
from assoc_cli.formats.files import atomic_write, check_writable
from assoc_cli.formats.read import read_patterns
from assoc_cli.formats.write import KINDS, write_patterns
from assoc_cli.patterns import Patterns

TRICKY = [
    "A", "X", "x", "XX", "O", "0", "1", "2", "10", "007", "-1", "5 4", "5x4", "#", "#.#", "?", "-",
    "=1+1", "'=1", "@a", "no", "true", "~", "name", "bitmap", "patterns", "a: |", "a,b", "a;b",
    '"', "[1, 0]", "{", "# note", " a", "", "a\nb", "Ж", "P1", "x = [1, 0]", "\x1b[1m", "\x85",
]  # fmt: skip
names = st.none() | st.sampled_from(TRICKY) | st.text(max_size=5)
shapes = st.tuples(st.integers(1, 4), st.integers(1, 5))


@st.composite
def pattern_sets(draw, most):
    labels = tuple(draw(st.lists(names, min_size=1, max_size=most)))
    values = st.sampled_from(draw(st.sampled_from([(1, -1), (1, -1, 0)])))

    def cells(shape):
        return draw(arrays(np.int8, (len(labels), shape[0] * shape[1]), elements=values))

    shape, target_shape = draw(shapes), draw(st.none() | shapes)
    return Patterns(cells(shape), shape, labels, target_shape and cells(target_shape), target_shape)


@pytest.mark.parametrize("suffix", [suffix for suffix in KINDS if suffix != ".yml"])
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_round_trip(tmp_path_factory, suffix, data):
    patterns = data.draw(pattern_sets(1 if suffix in (".png", ".pbm") else 4))
    path = tmp_path_factory.getbasetemp() / f"set{suffix}"
    losses = " ".join(write_patterns(patterns, path))
    is_lossless = suffix in (".yaml", ".json")
    assert not (is_lossless and losses)

    back = read_patterns(path)
    assert back.shape == patterns.shape
    known = np.where(patterns.cells == 0, -1, patterns.cells)
    assert np.array_equal(back.cells, known if "unknown" in losses else patterns.cells)
    if "name" not in losses:
        is_named_by_file = patterns.labels == (None,) and not is_lossless
        assert back.labels == (("set",) if is_named_by_file else patterns.labels)
    if "targets" not in losses:
        assert back.target_shape == patterns.target_shape
        assert np.array_equal(back.targets, patterns.targets)

    if suffix != ".pbm":
        with patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes()))):
            piped = read_patterns("-")
        assert (piped.shape, piped.cells.tolist()) == (back.shape, back.cells.tolist())
        assert "name" in losses or piped.labels == patterns.labels


def written(patterns, path):
    write_patterns(patterns, path)
    return path.read_text(encoding="utf-8")


def test_automatic_numbers_are_not_written_as_names(tmp_path):
    patterns = Patterns.from_array([[1, 0, 1], [0, 1, 1]])
    assert written(patterns, tmp_path / "a.txt") == "#.#\n\n.##\n"
    second = json.loads(written(patterns, tmp_path / "a.json"))["patterns"][1]
    assert second == {"name": "2", "automatic": True, "bitmap": [".##"]}


def test_other_programs_read_the_names_as_text(tmp_path):
    labels = ["no", "010", "=A1", "Ж"]
    patterns = Patterns.from_array(np.eye(4), names=labels)
    assert list(yaml.safe_load(written(patterns, tmp_path / "a.yaml"))["patterns"]) == labels
    assert json.loads(written(patterns, tmp_path / "a.json"))["patterns"][3]["name"] == "Ж"
    assert '"\'=A1",' in written(patterns, tmp_path / "a.csv")


@pytest.mark.parametrize(("name", "message"), [("a.png", "one pattern"), ("a.doc", "no format")])
def test_what_cannot_be_written(tmp_path, name, message):
    with pytest.raises(AssocError, match=message):
        write_patterns(Patterns.from_array(np.eye(2)), tmp_path / name)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "old"
    path.write_text("whole")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("whole", [path])


def test_a_write_follows_a_link_and_keeps_permissions(tmp_path):
    path, link = tmp_path / "old", tmp_path / "link.txt"
    path.touch(0o640)
    link.symlink_to(path)
    write_patterns([[1, 0]], link)
    assert link.is_symlink()
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("#.\n", 0o640)


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("no/a.txt", "no folder")])
def test_paths_are_checked_beforehand(tmp_path, name, message):
    with pytest.raises(AssocError, match=message):
        check_writable(tmp_path / name)


def test_an_array_is_written_as_patterns(tmp_path):
    write_patterns([[1, -1, 1], [-1, 1, 1]], tmp_path / "a.json")
    assert read_patterns(tmp_path / "a.json").cells.tolist() == [[1, -1, 1], [-1, 1, 1]]
