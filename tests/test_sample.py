"""The rate that `train` measures, and what it says when that is far below the ceiling."""

import re
import warnings

import numpy as np
import pytest

import assoc_cli as api
from assoc_cli.experiments.checkup import check


@pytest.mark.parametrize("flags", ["", "--model bam", "--rule robust"])
def test_the_default_rule_is_measured(assoc, flags):
    report = assoc(f"train letters {flags} --format json").json
    assert report["sample"] == {"noise": 0.2, "rate": 1, "ceiling": 1}
    assert not report["advice"]
    assert re.search(r"100.0% of \d+ probes recalled from 20%", assoc(f"train letters {flags}").out)


@pytest.mark.parametrize("flags", ["--rule hebb", "--textbook", "--model hamming"])
def test_other_rules_are_not(assoc, flags):
    assert assoc(f"train letters {flags} --format json").json["sample"] is None


@pytest.mark.slow
def test_too_many_for_one_matrix(assoc):
    patterns = api.random_patterns(120, 64)
    with pytest.warns(api.AssocWarning, match='model="dense"') as caught:
        network = api.train(patterns)
    assert caught[0].filename == __file__
    sample = check(network).sample
    (truth,) = api.noise_sweep(network, noise=0.2, trials=20)
    assert sample.rate == pytest.approx(truth["rate"], abs=0.1)
    assert sample.ceiling == pytest.approx(truth["ceiling"], abs=0.05)
    assert api.train(patterns, model="dense").recall(noise=0.2).rate > sample.rate + 0.5

    api.write_patterns(patterns, "many.npy")
    with warnings.catch_warnings(action="error", category=api.AssocWarning):
        assert "--model dense" in assoc("train many.npy").out
        api.noise_sweep(patterns, noise=0.2, trials=1)


@pytest.mark.slow
def test_no_model_is_named_where_the_patterns_are_too_alike_for_any():
    cells = np.unique(api.random_patterns(200, 9).cells, axis=0)
    with warnings.catch_warnings(action="error", category=api.AssocWarning):
        assert check(api.train(cells)).sample.ceiling < 0.5
