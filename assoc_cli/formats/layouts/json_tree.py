"""JSON pattern files as trees."""

import json
import re

from ...errors import AssocError
from .reading import Reading
from .tree import Tree

_KEY_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]')


def json_tree(text: str, reading: Reading) -> Tree:
    def mapping(pairs: list[tuple[str, Tree]]) -> dict[str, Tree]:
        result = dict(pairs)
        if len(result) < len(pairs):
            raise _repeated_key(text, reading)
        return result

    try:
        return json.loads(text, object_pairs_hook=mapping)
    except json.JSONDecodeError as error:
        raise reading.error(
            f"not valid JSON at column {error.colno}: {error.msg}. Check its commas, brackets "
            "and double quotes; JSON has no comments.",
            error.lineno,
        ) from error
    except RecursionError as error:
        raise reading.error("nested too deeply. A bitmap is a list of rows of cells.") from error
    except AssocError:
        raise
    except ValueError as error:
        raise reading.error("a number is too long. Put each row of digits in quotes.") from error


def _repeated_key(text: str, reading: Reading) -> AssocError:
    """The parser keeps no positions, so look for the two keys again."""
    from ..yaml_nodes import repeated_key

    scopes: list[dict[str, int]] = []
    for match in _KEY_OR_BRACE.finditer(text):
        if match[0] == "{":
            scopes.append({})
        elif match[0] == "}":
            scopes.pop()
        elif match[2]:
            key = json.loads(match[1])
            if (start := scopes[-1].setdefault(key, match.start())) != match.start():
                first, second = (text.count("\n", 0, at) + 1 for at in (start, match.start()))
                return repeated_key(key, first, second, reading.where)
    raise AssertionError("the parser saw a repeated key")
