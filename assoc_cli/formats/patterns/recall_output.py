"""What `assoc recall` prints as JSON or CSV, turned into a document of its final states."""

import re
from itertools import pairwise

from ..files import spreadsheet_original
from .fields import number, split_fields
from .source import Source
from .tree import Tree

_SUMMARY = re.compile(r"Recalled [\d,]+ of \d")
_SIDES = ("bitmap", "target")


def from_json(root: Tree) -> Tree:
    """Take the states from recall's results, or give None for any other tree."""
    results = root.get("results") if isinstance(root, dict) else None
    if isinstance(results, list) and all(isinstance(r, dict) and "state" in r for r in results):
        records = [*map(_record, results)]
        # Among the numbers of bipolar units, 0 is an unknown cell. CSV does not name its units.
        settings = root.get("settings")
        is_bipolar = isinstance(settings, dict) and settings.get("units") != "binary"
        if is_bipolar or any("-1" in str(r.get(side)) for r in records for side in _SIDES):
            for record in records:
                record |= {
                    side: _zero_as_unknown(record[side]) for side in _SIDES if side in record
                }
        return {"shape": None, "patterns": records}
    return None


def from_csv(lines: list[str], source: Source) -> Tree:
    """Take the states from recall's rows, or give None for any other text."""
    if any(map(_SUMMARY.match, lines[-8:])):
        raise source.error('it is a report for people. Print its states with `format="patterns"`.')
    if not {"probe", "state"} <= {*(headings := split_fields(lines[0]))}:
        return None
    fields = (map(spreadsheet_original, split_fields(line)) for line in lines[1:] if line)
    rows = [dict(zip(headings, row, strict=False)) for row in fields]
    if "step" in headings:
        source.note("read the last step of each probe.")
        rows = [row for row, other in pairwise([*rows, {}]) if not _is_continued(row, other)]
    return from_json({"results": rows})


def _record(result: dict[str, Tree]) -> Tree:
    sides = {"bitmap": result["state"], "target": result.get("y")}
    lists = {key: v.split() if isinstance(v, str) else v for key, v in sides.items() if v}
    return {"name": result.get("probe"), **lists}


def _zero_as_unknown(cells: Tree) -> Tree:
    if isinstance(cells, list):
        return [*map(_zero_as_unknown, cells)]
    return "?" if cells in (0, "0") else cells


def _is_continued(row: dict[str, str], other: dict[str, str]) -> bool:
    """Tell whether `other` is a later step of the same probe."""
    step, next_step = (number(each.get("step", "")) or 0 for each in (row, other))
    return row.get("probe") == other.get("probe") and next_step >= max(step, 1)
