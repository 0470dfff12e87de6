"""The examples and limits in docs/pattern-files.md are as it says."""

import re
from pathlib import Path

import pytest

from assoc_cli.formats import files, yaml_nodes
from assoc_cli.formats.patterns import images, source, symbols
from assoc_cli.formats.read import read_patterns
from assoc_cli.patterns import MAX_CELLS, shape_text

PAGE = (Path(__file__).parents[1] / "docs" / "pattern-files.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(
    r"^`(\S+)` (?:with `--shape (\d+)x(\d+)` )?holds ([^\n]*):\n\n```\w+\n(.*?)```",
    PAGE,
    re.MULTILINE | re.DOTALL,
)


def test_every_example_is_checked():
    """The other files are written, and their commands run, by test_docs.py."""
    others = len(re.findall(r"as `\S+`:\n\n```|```sh|```output", PAGE))
    assert len(EXAMPLES) + others == PAGE.count("```") // 2


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[0])
def test_an_example_reads_as_stated(tmp_path, example):
    name, rows, columns, claim, text = example
    (tmp_path / name).write_text(text)
    patterns = read_patterns(tmp_path / name, shape=(int(rows), int(columns)) if rows else None)
    found = f"{len(patterns)} patterns of {shape_text(patterns.shape)}"
    found += f", named {', '.join(patterns.names)}" if any(patterns.labels) else ""
    found += ", with targets" if patterns.target_shape else ""
    assert found == claim


def test_every_symbol_and_limit_is_listed():
    assert all(f"`{symbol}`" in PAGE for symbol in symbols.INK + symbols.BACKGROUND)
    limits = files.MAX_FILE_BYTES // 2**20, source.MAX_LINES, MAX_CELLS, images.MAX_PIXELS
    for limit in (*limits, yaml_nodes.MAX_DEPTH, yaml_nodes.MAX_ALIASED):
        assert f"| {limit:,} " in PAGE
