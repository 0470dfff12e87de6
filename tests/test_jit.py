"""A damaged or unwritable cache costs a compilation, and nothing else."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from assoc_cli.jit import compiled

pytestmark = pytest.mark.slow


def count_up(counts):
    counts[0] += 1


def runs_once():
    counts = np.zeros(1, np.int64)
    compiled(count_up)(counts)
    return counts[0] == 1


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert runs_once()
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_cache_is_written_again(cache, suffix, kept):
    (file,) = cache.rglob(f"*.{suffix}")
    whole = file.read_bytes()
    file.write_bytes(whole[: int(kept * len(whole))])
    assert runs_once()
    assert file.stat().st_size > 0.9 * len(whole)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_that_cannot_be_read_or_replaced_is_done_without(cache, suffix):
    (file,) = cache.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()
    assert runs_once()


def test_a_function_that_cannot_be_compiled_still_fails(cache):
    with pytest.raises(numba.TypingError):
        compiled(count_up)(1.5)


LARGE_SEARCH = """
import assoc_cli as assoc
network = assoc.train(assoc.random_patterns(1000, 128), model="hamming")
print(network.recall(noise=0.05).rate)
"""


def test_a_large_search_runs_where_numba_is_switched_off():
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert subprocess.check_output([sys.executable, "-c", LARGE_SEARCH], env=env) == b"1.0\n"
