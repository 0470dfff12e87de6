"""Reading patterns from the literals in source code, a snippet or a program. Nothing is run."""

import ast
import platform
import re
import textwrap
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from ...errors import listed
from .brackets import NEGATED, REMARK, Gathering, find_gatherings, find_lists
from .source import PROBE_NAME, Block, NoPatterns, Source
from .tree import NAMELESS, Tree, located, read_variables

SCRIPTS = (".py", ".m", ".c", ".cpp", ".h", ".java", ".cs", ".js", ".r", ".jl", ".go", ".rs")

MAX_PYTHON = 1_000_000
"""Python's parser takes much memory, so a longer text is only searched for lists."""

_UNSEPARATED = re.compile(r"[\[(]\s*[-+]?\d[\d.]* +[-+]\d")  # Python would subtract in [1 -1].
_FOREIGN = re.compile(r"(?m)^([ \t]*)(?:print +[^ (]|[!%]%?[a-z]{2}|[a-z][\w.]++\?+$).*")
"""Python 2's print, and Jupyter's commands."""
_STORING = re.compile(r"(?i)train|fit|store|learn|memor|hebb|weight|hopfield|net")
_NUMPY = ("np", "numpy", "torch")
_SCALAR = re.compile(r"(?:u?int|float|bool)\d*_?")
_PACKED = "each number packs a row's bits. Write out its cells, as 1 and 0."
_CONVERSION = re.compile(
    r"(?i).*(?:array|tensor|mat|matrix|strip)|v?stack|astype|copy|tolist|flatten|ravel|squeeze"
    r"|(?:u?int|float)\d*|split(?:lines)?|replace|atleast_2d|expand_dims"
)
"""Methods and NumPy's functions that keep the cells and their order."""


def read_code(text: str, suffix: str, source: Source) -> list[Block]:
    """Read Python with its own parser, and other languages by their brackets."""
    program = _Program(textwrap.dedent(_FOREIGN.sub(r"\1pass", text)), source)
    if module := suffix not in SCRIPTS[1:] and program.parsed():
        program.visit(module, "")
    if not module or not (program.variables or suffix == ".py"):
        for found in find_lists(text, source):
            program.add(*found)
    if not module and suffix in SCRIPTS:
        cause = program.problem or "nothing is run"
        source.note(f"{cause}, so its lists were read as they are written.")
    if lines := listed((f"line {line}" for line in sorted(program.computed)), 4):
        source.note(f"nothing is run, so what is computed or changed on {lines} is missing.")
    variables = program.variables
    if suffix in SCRIPTS and not text.lstrip().startswith("["):
        # With no name, a list may as well be a probe, an index or a size.
        source.skipped = [n for n in variables if n.startswith(NAMELESS) and _is_long(variables[n])]
        variables = {n: value for n, value in variables.items() if not n.startswith(NAMELESS)}
        if not variables:
            _explain_nothing(text, source)
    source.is_program, source.is_matlab = True, suffix == ".m"
    gathered = program.gathered(_gatherings(module) if module else find_gatherings(text))
    return read_variables(variables, source, gathered=gathered)


def notebook_code(notebook: Tree, source: Source) -> tuple[str, str]:
    """Return a Jupyter notebook's code cells as one program, and the suffix of its language."""
    with source.parsing("it is no notebook of version 4", "Save it again in Jupyter."):
        cells = ["".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "code"]
        suffix = notebook.get("metadata", {}).get("language_info", {}).get("file_extension", ".py")
        return "\n".join(cells), suffix.lower()


def _explain_nothing(text: str, source: Source) -> None:
    """Raise the error for a program that assigns no list of cells to a variable."""
    if packed := re.search(r"0[xXb]\w+\s*,\s*0[xXb]", text):
        raise source.error(_PACKED, text.count("\n", 0, packed.start()) + 1)
    raise NoPatterns(
        f"{source.where}: it gives no name to a list of cells, as `a = [1, -1, 1]` would. A "
        "program must save any patterns that it computes, as assoc runs nothing."
    )


def _gatherings(module: ast.Module) -> Iterator[Gathering]:
    """Find lists of variables, each named by its assignment or by the function that stores it."""
    for node in ast.walk(module):
        match node:
            case ast.Assign([ast.Name() | ast.Attribute() as target], items):
                yield Gathering(node.lineno, _name(target), _members(items))
            case ast.AugAssign(target, ast.Add(), ast.List() as items) | ast.Call(
                ast.Attribute(target, "append" | "extend"), [items]
            ):
                yield Gathering(node.lineno, _name(target), _members(items), is_added=True)
            case ast.Call(function, [items, *_]) if _STORING.search(_name(function)):
                name = ast.unparse(function).rpartition(".")[2]
                yield Gathering(node.lineno, name, _members(items))


def _members(node: ast.expr) -> list[str]:
    """List the variables that an expression collects or converts, with '' for any other item."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
            return [name for item in items for name in _members(item)]
        case ast.Name() | ast.Attribute(ast.Name("self")) | ast.Subscript(_, ast.Constant()):
            return [_name(node)]
        case ast.Call(function, [first, *_]) if _is_function(function):
            return _members(first)
        case (
            ast.Call(ast.Attribute(inner))
            | ast.Attribute(inner)
            | ast.BinOp(inner, _, ast.Constant())
            | ast.BinOp(ast.Constant(), _, inner)
            | ast.ListComp(_, [ast.comprehension(_, inner, [])])
        ):
            return _members(inner)
    return [""]


def _is_function(callee: ast.expr) -> bool:
    """Tell a plain function, or one of NumPy's, from the method of some object."""
    return ast.unparse(callee).rpartition(".")[0] in ("", *_NUMPY)


def _may_convert(call: ast.Call) -> bool:
    """Tell whether a call may return the cells that it is given, unlike `recall(W, [...])`."""
    module, _, function = ast.unparse(call.func).rpartition(".")
    has_one_input = all(isinstance(other, ast.Constant | ast.Tuple) for other in call.args[1:])
    is_helper = not module and has_one_input and not PROBE_NAME.search(function)
    is_known = _CONVERSION.fullmatch(function) or function in ("transpose", "reshape", "join")
    return bool(is_helper or is_known or module in _NUMPY or function[:1].isupper())


class _Program:
    """The literals of a program by the names that they are given."""

    def __init__(self, text: str, source: Source) -> None:
        self.text, self.lines, self.source = text, text.split("\n"), source
        self.variables: dict[str, Tree] = {}
        self.uses: dict[str, list[tuple[int, str]]] = {}  # each name's lines and variables
        self.constants: dict[str, Tree] = {}  # single cells, as in `X, _ = 1, -1`, and sizes
        self.computed: set[int] = set()  # the lines that would change cells
        self.problem = ""  # why Python's parser was not used

    def parsed(self) -> ast.Module | None:
        if len(self.text) > MAX_PYTHON:
            self.problem = "it is too long to parse as Python"
        elif not _UNSEPARATED.search(REMARK.sub("", self.text)):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return ast.parse(self.text)
            except (SyntaxError, RecursionError) as error:
                where = f"line {line}" if (line := getattr(error, "lineno", 0)) else "it"
                self.problem = f"Python {platform.python_version()} cannot parse {where}"
        return None

    def add(self, name: str, value: Tree, line: int) -> None:
        uses = self.uses.setdefault(name := name or f"{NAMELESS}{line}", [])
        uses.append((line, f"{name}_{len(uses) + 1}" if uses else name))
        self.variables[uses[-1][1]] = value

    def gathered(self, gatherings: Iterable[Gathering]) -> list[tuple[str, list[str]]]:
        """Complete each list with its additions. A member is the literal last given its name."""
        lists: list[tuple[str, list[str]]] = []
        latest: dict[str, list[str]] = {}
        for line, name, members, is_added in sorted(gatherings):
            if not (is_added and name in latest):
                latest[name] = []
                lists.append((name, latest[name]))
            for member in members:
                uses = self.uses.get(member, [])
                before = bisect_right(uses, line, key=lambda use: use[0])
                latest[name].append(uses[before - 1][1] if before else member)
        return lists

    def visit(self, node: ast.AST, name: str, *, is_whole: bool = False) -> None:
        """Record the outermost literals, but not short ones in an expression, as (1, 1)."""
        value, before = self.literal(node), len(self.variables)
        is_kept = _is_long(value) or (is_whole and value and isinstance(value, list | str))
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, item in zip(targets, values, strict=False):
                    self.assign(target, item)
            case ast.Assign([target, *_], item) | ast.AnnAssign(target, _, ast.expr() as item):
                self.assign(target, item)
            case ast.AugAssign(target) if _name(target) in self.variables:
                self.computed.add(node.lineno)
            case ast.Call(ast.Attribute(owner, "append"), [item]) if _is_long(self.literal(item)):
                if isinstance(held := self.variables.setdefault(_name(owner), []), list):
                    held.append(self.literal(item))
            case ast.Expr(item):
                if not isinstance(item, ast.Constant):  # which is a docstring
                    self.visit(item, "", is_whole=True)
            case ast.BinOp(ast.List(items), _, _) | ast.BinOp(_, _, ast.List(items)):
                self.computed |= {node.lineno} if any(map(self.literal, items)) else set()
            case ast.Call() if name and not _may_convert(node) and not self.is_method(node):
                self.visit(node, "")  # The name is for its result, and not for its arguments.
            case ast.expr() if is_kept:
                self.add(name, value, node.lineno)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.visit(child, getattr(node, "name", None) or name)
                is_new = len(self.variables) > before
                if is_new and isinstance(
                    node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript
                ):
                    self.computed.add(node.lineno)

    def assign(self, target: ast.expr, node: ast.expr) -> None:
        name, whole = _name(target), re.sub(r"^self\.|\[.*", "", ast.unparse(target))
        is_held = isinstance(self.variables.get(whole), list)
        is_update = is_held and re.match(rf"(np\.\w+\()?{name}[.,)]", ast.unparse(node))
        if is_update:  # as by `a = a.reshape(3, 25)`
            self.constants[name] = self.variables[whole]
        value = self.literal(node)
        is_cell = isinstance(value, int | float) or (isinstance(value, str) and len(value) == 1)
        self.constants[name] = value if is_cell else None
        if is_held and (whole != name or value is None):
            self.computed.add(node.lineno)  # as by `a[0] = 1` or `a = 1 - a`
        elif isinstance(value, list) and re.search(r"\[\d", ast.unparse(target)):
            self.source.note(f"each list that is put into {whole} was read as a pattern by itself.")
        if is_update and value and whole == name:
            self.variables[name] = value
        elif not is_cell:
            self.visit(node, name, is_whole=True)

    def literal(self, node: ast.AST | None) -> Tree:
        """Return the cells that an expression spells out, ignoring conversions such as np.array."""
        match node:
            case ast.Constant(str(text)):
                return self.drawing(text, node)
            case ast.Constant(int(value)) if value > 1 and self.is_packed(node):
                packed = located(hex(value), node.lineno)
                packed.fault = _PACKED
                return packed
            case ast.Constant(int(value) | float(value)):
                return value
            case ast.Name(name):
                return self.constants.get(name)
            case ast.Attribute(ast.Name("np"), "True_" | "False_" as truth):
                return truth == "True_"
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                found, is_minus = self.literal(operand), isinstance(sign, ast.USub)
                if is_minus and isinstance(found, list):
                    raise self.source.error(NEGATED, node.lineno)
                return -found if is_minus and isinstance(found, int | float) else found
            case ast.List(items) | ast.Tuple(items):
                if None not in (values := [*map(self.literal, items)]):
                    is_wrapper = isinstance(node, ast.Tuple) and [*map(type, values)] == [list]
                    return values[0] if is_wrapper else values
                if list in map(type, values) or sum(value in (0, 1, -1) for value in values) > 2:
                    self.computed.add(node.lineno)
            case ast.Dict(keys, items):
                names, values = [*map(self.literal, keys)], [*map(self.literal, items)]
                if None not in (*names, *values) and len({*map(str, names)}) == len(names):
                    pairs = [*map(list, zip(names, values, strict=True))]
                    return pairs if list in map(type, names) else {str(k): v for k, v in pairs}
            case ast.Call(ast.Name("dict"), [], keys):
                typed: list[ast.expr | None] = [
                    ast.copy_location(ast.Constant(k.arg), k) for k in keys
                ]
                return self.literal(ast.Dict(typed, [key.value for key in keys]))
            case ast.BinOp(left, ast.Add(), ast.Constant(str()) as right):
                if isinstance(start := self.literal(left), str):
                    return start.removesuffix("\n") + f"\n{self.literal(right)}"
            case ast.Attribute(owner, method) if isinstance(found := self.literal(owner), list):
                return self.applied(method, found, [], node)
            case ast.Call():
                return self.call(node)
        return None

    def is_method(self, node: ast.Call) -> bool:
        """Tell whether it calls a method of a literal."""
        return isinstance(node.func, ast.Attribute) and bool(self.literal(node.func.value))

    def is_packed(self, node: ast.Constant) -> bool:
        is_bits = self.lines[node.lineno - 1].startswith(("0x", "0X", "0b"), node.col_offset)
        return is_bits and not (self.source.takes_shades or self.source.preparation.symbols)

    def call(self, node: ast.Call) -> Tree:
        """Find the cells that a call is given: its object, its first argument, or two lists."""
        module, _, function = ast.unparse(node.func).rpartition(".")
        arguments = [*map(self.literal, [*node.args, *(key.value for key in node.keywords)])]
        owner = self.literal(node.func.value) if isinstance(node.func, ast.Attribute) else None
        if owner and isinstance(owner, list | str) and function != "join":
            return self.applied(function, owner, arguments, node)
        first, *others = arguments if node.args else [None]
        if isinstance(first, int | float) and _SCALAR.fullmatch(function):
            return first
        if isinstance(first, str) and function in ("mat", "matrix"):
            return first.replace(";", "\n")
        if not _is_long(first) and not (function.endswith("array") and isinstance(first, list)):
            return None
        if module in _NUMPY or function in ("transpose", "reshape", "reversed"):
            return self.applied(function, first, others, node)
        lists = [v for v in others if isinstance(v, list) and not re.search(r"[2-9]|1\d", str(v))]
        return None if lists[1:] else [first, *lists] if lists else first

    def applied(self, function: str, value: Tree, arguments: list[Tree], node: ast.expr) -> Tree:
        """Apply a reshape or conversion. Any other function is skipped, and its line is noted."""
        is_plain = node.lineno not in self.computed and "F" not in arguments
        if is_plain and _CONVERSION.fullmatch(function):
            return value
        with suppress(ValueError, TypeError):
            array = np.array(value, object)
            if function in ("T", "transpose") and array.size in array.shape:
                return value  # A vector is the same either way.
            if is_plain and function in ("reshape", "view"):
                shaped = array.reshape(*arguments).squeeze()
                # Pictures that a program flattens for its network are still pictures.
                is_flattened = shaped.ndim < 2 or (array.ndim == 3 and len(array) == len(shaped))
                return value if is_flattened else shaped.tolist()
        self.computed.add(node.lineno)
        return value

    def drawing(self, text: str, node: ast.Constant) -> str:
        """Restore the rows of joined strings, or take off a triple-quoted string's indent."""
        written = "\n".join(self.lines[node.lineno - 1 : node.end_lineno])
        if "\n" in written and "\n" not in text:
            rows = [row for _, row in re.findall(r"""(["'])(.*?)\1""", written)]
            if "".join(rows) == text:
                return located("\n".join(rows), node.lineno)
        line = node.lineno + text.startswith("\n")
        if "\n" in text and (indent := text.rpartition("\n")[2]).isspace():
            is_indented = all(row.startswith(indent) for row in text.split("\n") if row.strip())
            text = text.replace(f"\n{indent}", "\n") if is_indented else text
        return located(re.sub(r"\A *\n|\n *\Z", "", text), line)


def _name(target: ast.expr) -> str:
    """Name `self.hook` hook, `letters['A']` A, and `x[1]` x1."""
    return re.sub(r"^(?:self|cls)\.|^\w+\[(?=')|\W", "", ast.unparse(target))


def _is_long(value: Tree) -> bool:
    """Tell whether a literal has several rows, or more than three cells."""
    if isinstance(value, list):
        return len(value) > 3 or not all(isinstance(item, int | float) for item in value)
    if isinstance(value, str):  # A drawing has few symbols, unlike a message.
        return len(value) > 3 and 1 < len(set(value.strip()) - {"\n"}) < 5
    return isinstance(value, dict) and bool(value)
