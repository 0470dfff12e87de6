"""Damaged files yield patterns or an AssocError. ASSOC_FUZZ=20000 makes it a long run."""

import os
import random
from contextlib import suppress

import numpy as np
import pytest

from assoc_cli import random_patterns
from assoc_cli.errors import AssocError
from assoc_cli.formats.matrix import read_matrix
from assoc_cli.formats.read import read_patterns
from assoc_cli.formats.write import write_patterns
from assoc_cli.patterns import Patterns

ROUNDS = int(os.environ.get("ASSOC_FUZZ", 60))
TYPED = {
    "drawn.txt": b"Title\n2 3 2\n\nA\n * \n***\n--\nX\n*\n* *\n\n",
    "spaced.txt": b"# remark\n1 -1 1\n1 1 -1\n\n-1 1 1\n1 ? 1\n",
    "lists.txt": b"a = [[1, 0, 1], [0, 1, 1]]\nb = [1 0 0; 0 0 1]\n",
    "arrows.txt": b"Pairs\nA: 1 0 1 -> 1 0\n(0, 1, 1) -> (0, 1)\n",
    "sides.txt": b"x1 = (1, 0, 1)  y1 = (1, 0)\nx2 = (0, 1, 1)  y2 = (0, 1)\n",
    "tables.json": b'{"X": [[1, 0, 1], [0, 1, 1]], "Y": [[1, 0], [0, 1]]}',
    "captions.txt": b"#..\n###\nL\n\n###\n.#.\nT\n",
    "matrix.csv": b",0,1,2\n0,0,1,-1\n1,1,0,3\n2,-1,2,0\n",
    "frame.csv": b",p0,p1,p2,label\n0,1,0,1,A\n1,0,1,1,B\n2,1,1,0,C\n",
    "named.csv": b"A;1;0;1;1;0;1\nB;0;1;1;1;0;1\n",
    "lab.py": b"X, _ = 1, 0\nkept = {'a': np.array([[X, _, 1], [0, 1, 1]]).T}\nlabels = ['a']\n"
    b"b = '''\n#.#\n.##\n'''\nc = [([1, 0, 1], (1, 0))]\nc.append(f([1, 1, 0, 1], [0, 1]))\n",
    "lab.m": b"A = [1 -1 ...\n 1; 1 1 1]'; % one\nB(:,:,2) = ['#.#'; '##.'];\naxis([0 1 0 1])\n",
    "numbers.yaml": b"A:\n- - 1\n  - 0\n- - 0\n  - 1\nB:\n  - [1, 1]\n  - [0, 1]\nlabels: [1, 2]\n",
    "grey.csv": b"label,p0,p1,p2\n7,0,255,30\n1,200,0,1\n",
    "results.csv": b"probe,step,state,y\nA,0,#.# ..#,#.\nA,1,#.# .##,#.\n",
    "mixed.yaml": b"shape: [2, 3]\nA: &a\n- 101\n- [0, 1, 1]\nB: {bitmap: *a}\nC: |\n  # #\n  ##\n",
}
WRITTEN = ["a.yaml", "a.json", "a.txt", "a.csv", "a.npy", "a.png", "a.pbm"]
PIECES = [
    *(bytes([byte]) for byte in b"\n\n\n   \t,,;:#.*X10-?[]{}\"'|&>=/\\\xff\x00"),
    *(b"[]", b"{}", b"null", b"1e999", b"99999999999", b"\n\n", b"- ", b"name", b"target: ", b'""'),
    *(text.encode() for text in "Ж²\u2028\u00a0"),
]
OPTIONS = [
    {}, {}, {}, {"shape": (2, 3)}, {"shape": (1, 3)}, {"like": random_patterns(1, (2, 3))},
    {"like": random_patterns(1, (5, 4))}, {"ink": "0"}, {"ink": "o"}, {"cutoff": "mean"},
    {"layout": "columns"}, {"only": "A"}, {"fit": True}, {"targets": False},
]  # fmt: skip


def damaged(data, rng):
    for _ in range(rng.randint(1, 5)):
        start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), b"", data[other : other + 12]])
        data = data[:start] + piece + data[start + rng.choice([0, 0, 1, 1, 4, 30]) :]
    return data


@pytest.mark.parametrize("name", [*TYPED, *WRITTEN])
def test_only_patterns_or_our_own_error(tmp_path, name):
    path = tmp_path / name
    if name in WRITTEN:
        two = Patterns.from_array(np.eye(4, 3).reshape(2, 2, 3), names="AB", targets=np.eye(2))
        write_patterns(two.take([0]) if path.suffix in (".png", ".pbm") else two, path)
    original = TYPED.get(name) or path.read_bytes()
    rng = random.Random(name)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(original, rng))
        with suppress(AssocError):
            patterns = read_patterns(path, **rng.choice(OPTIONS))
            assert patterns.cells.shape == (len(patterns.labels), patterns.size)
            assert patterns.cells.size and np.abs(patterns.cells).max() <= 1
        with suppress(AssocError):
            matrix = read_matrix(path)
            assert matrix.ndim == 2 and matrix.size and np.isfinite(matrix).all()
