"""python -m benchmarks [PART...] [--patterns FILE...]"""

import argparse
import compileall
from collections.abc import Callable

import assoc_cli

from . import classes, commands, peers, photographs, products, quality, search
from .measure import machine

parser = argparse.ArgumentParser(description="Benchmark assoc. Tables are printed as Markdown.")
parser.add_argument(
    "parts",
    nargs="*",
    help="peers, search, products, commands, quality, classes or photographs; by default all",
)
parser.add_argument("--patterns", nargs="+", default=[], help="more pattern files for quality")
arguments = parser.parse_args()

parts: dict[str, Callable[[], None]] = {
    "peers": peers.main,
    "search": search.main,
    "products": products.main,
    "commands": commands.main,
    "quality": lambda: quality.main(arguments.patterns),
    "classes": classes.main,
    "photographs": photographs.main,
}
if unknown := set(arguments.parts) - parts.keys():
    parser.error(f"there is no part named {unknown.pop()}")
# As an installer would, so that start-up is timed with bytecode in place.
compileall.compile_dir(assoc_cli.__path__[0], quiet=1)
print(machine())
for name in arguments.parts or parts:
    print(f"\n## {name}\n")
    parts[name]()
