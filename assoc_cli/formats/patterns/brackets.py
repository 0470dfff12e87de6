"""Lists as MATLAB, C, R, NumPy's printing and textbooks write them, found by their brackets."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from .source import PROBE_NAME, Source
from .tree import Tree

_STRING = r'"[^"\n]*"'
REMARK = re.compile(rf"({_STRING})|/\*(?s:.*?)(?:\*/|\Z)|(?:#|%|//).*")
_TUPLE = re.compile(r"(?:\bc|\b(?:List\.of|Arrays\.asList)|(?<![\w\])]))\(([-+\d.,;?\s\[\]]*+)\)")
_INSIDE = rf"[-+.?,;\s\[]|[\deE](?!\[)|{_STRING}"
_APPEND = r"(?:[Aa]dd|append|push|push_back|emplace_back)"
_LISTS = re.compile(
    rf"""(?:\b(?P<name>\w++)(?:[\[(][:,]*(?P<index>\d+)[:,]*[\])]|(?:\[\w*\])*)  # P(:,:,2) or a[3]
        \s*(?:[=:]|<-)(?P<sign>[-\d* ]*+)(?:(?P<call>[\w.]+)\()?\s*  # = np.array(
        |\b(?P<owner>[^\W\d]\w*+)\.{_APPEND}\(\s*
        |(?<![\w\])]))  # or no name, and no index either
    (?P<list>\[[\s\[]{{0,400}}+(?=[-+]?[\d?]|")(?:(?:{_INSIDE})*+\])++)
    |(?P<loose>^[ \t]*[-+]?[01](?:[ \t,;]+[-+]?[01]\b)++[ \t,;]*$  # a row outside any list
        |\[(?:\s*[-+]?[01][,\s]){{3}}|\[(?:{_INSIDE}){{1000}})  # a list that is never closed""",
    re.MULTILINE | re.VERBOSE,
)
_GATHERING = re.compile(
    rf"""(?P<name>[^\W\d](?<!\w.)\w*+)(?:\.{_APPEND}\(\s*(?P<added>\w++)\s*\)
    |(?:\[\w*\])*+\s*(?:=|<-)[\d*\s]*+(?:[\w.]++\((?=\[))?
        (?:\[|(?:[cr]bind|list|List\.of|Arrays\.asList|horzcat|vertcat)\(|cat\(\d,)
        (?P<members>(?:\w++(?:\(:\))?|[\s,;'&])++)[\])])""",
    re.VERBOSE,
)
_CONSTRUCTOR = re.compile(r"(?i)(?:np|numpy|torch)\..*|.*(?:array|mat|tensor|list).*|\w*")
_SIMPLIFICATIONS = {
    r"new\b[\w.<>, ]{0,80}+(?:\[[\w, ]*+\]|>)*+(?:\(\))?(?=\s*\{)": "",  # new int[2, 6] {
    r"(?:> *\w++|\[\w*+\])(?=\s*\{[\s{]{0,400}+[-+\w])": r"\g<0> =",  # vector<int> a {
    r"f(?<=[\d.]f)(?=\s*[,}])": "",  # 1.0f
    r"true(?<!\w.{4})(?=\s*[,}\])])": "1",
    r"false(?<!\w.{5})(?=\s*[,}\])])": "0",
}
"""How C, C++, C# and Java write a list and its cells, and the plain form of that."""
NEGATED = "a list has a minus sign before it. Write out its cells with their signs."
_UNMATCHED = "the brackets do not match, hold more than numbers, or are those of a call"


class Gathering(NamedTuple):
    """A program's list of other variables, such as `P = [L, T]`, which marks them as the patterns.

    Attributes:
        is_added: whether it extends the last list of that name, as `P.append(X)` does.
    """

    line: int
    name: str
    members: list[str]
    is_added: bool = False


def find_lists(text: str, source: Source) -> Iterator[tuple[str, Tree, int]]:
    """Yield each list with its name, which may be empty, and its line."""
    text = re.sub(r"(?<=[\[{,;\s])'([^'\"\n]*)'", r'"\1"', text)
    text = _TUPLE.sub(r"[\1]", _TUPLE.sub(r"[\1]", _simplified(text)))
    appended: dict[str, list[Tree]] = {}
    for line, found in _matches(_LISTS, text):
        if found["loose"] or "-" in (found["sign"] or ""):
            problem = f"{_UNMATCHED}. Check them." if found["loose"] else NEGATED
            raise source.error(problem, line)
        with source.parsing(f"line {line}: {_UNMATCHED}", "Check them."):
            lists = json.loads(_as_json(found["list"]))
        value = lists if lists[1:] else lists[0]
        is_size = f"[{len(value)}]" in found[0] and len(value) > 3  # as in C's `int a[25]`
        name = (found["name"] or "") + ("" if is_size else found["index"] or "")
        call = found["call"] or ""
        if not (owner := found["owner"]):
            # The name is for the result of a call such as net.run([...]), and not for its cells.
            is_named = _CONSTRUCTOR.fullmatch(call) and not PROBE_NAME.search(call)
            yield name if is_named else "", value, line
        elif owner in appended:
            appended[owner].append(value)
        else:
            yield owner, appended.setdefault(owner, [value]), line


def find_gatherings(text: str) -> Iterator[Gathering]:
    """Find the variables that are lists of other variables, such as `P = [L(:) T(:)]`."""
    for line, found in _matches(_GATHERING, _simplified(text)):
        members = re.findall(r"\w+", found["added"] or found["members"])
        yield Gathering(line, found["name"], members, bool(found["added"]))


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each match with the line that it starts on."""
    line, position = 1, 0
    for found in pattern.finditer(text):
        line += sum(text.count(end, position, found.start()) for end in "\n\r")
        position = found.start()
        yield line, found


def _simplified(text: str) -> str:
    """Remove comments and types, join continued lines, and turn braces into square brackets."""
    text = REMARK.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    for typed, plain in _SIMPLIFICATIONS.items():
        text = re.sub(typed, plain, text)
    return re.sub(r"\.\.\. *\n", "\r", text).translate(str.maketrans("{}", "[]"))


def _as_json(lists: str) -> str:
    """Rewrite bracketed lists as one JSON list. In MATLAB, a semicolon or newline ends a row."""
    lists = lists.rsplit("]", max(0, lists.count("]") - lists.count("[")))[0]  # an outer block's
    rows = [row for row in re.split(r";|(?<!,)\n", lists.strip("[]; \n")) if row.strip(", \t\r\n")]
    if lists.count("[") == 1 and len(rows) > 1 and '"' not in lists:
        is_even = len({len(row.replace(",", " ").split()) for row in rows}) == 1
        lists = f"[[{']['.join(rows)}]]" if is_even or ";" in lists else lists
    tokens = re.findall(rf"{_STRING}|[\[\]]|[^\[\],;\s]+", lists)
    quoted = ",".join(token if token[0] in '[]"' else f'"{token}"' for token in tokens)
    return f"[{quoted}]".replace("[,", "[").replace(",]", "]")
