"""The registry agrees with the code that it names, and a new model needs nothing else."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

from assoc_cli import registry
from assoc_cli.models.exemplar import OneStep
from assoc_cli.registry import MODELS, OPTIONS, RULES, Rule, model_class, rules_of
from assoc_cli.rules.custom import option_defaults


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.model}-{rule.name}")
def test_a_rule_lists_the_options_that_its_function_takes(rule):
    shared = {"diagonal", "threshold", "units", "progress", "classes"}
    assert set(rule.options) - shared == option_defaults(rule.load()).keys() - shared


def test_every_option_has_a_line_and_a_rule():
    assert OPTIONS.keys() == {option for rule in RULES for option in rule.options}


@pytest.mark.parametrize("model", MODELS)
def test_a_model_has_its_name_and_a_rule(model):
    assert model_class(model).model == model
    assert rules_of(model)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Linear(OneStep):
    """A model that learns an array of its own, as docs/development.md describes."""

    model = "linear"
    title = "Linear associator"
    matrix: np.ndarray

    @classmethod
    def from_rule(cls, patterns, training, learned):
        return cls(patterns, training, matrix=learned)

    @classmethod
    def from_file(cls, patterns, training, meta, arrays):
        return cls(patterns, training, matrix=arrays.array("weights", "f", (patterns.size,) * 2))

    @property
    def weights(self):
        return self.matrix

    def answer(self, probes):
        return np.sign(probes @ self.matrix)


def test_a_model_with_arrays_of_its_own_works_in_every_command(assoc, monkeypatch):
    rule = Rule("linear", "pinv", lambda patterns: np.linalg.pinv(patterns) @ patterns)
    monkeypatch.setitem(sys.modules, "assoc_cli.linear", sys.modules[__name__])
    monkeypatch.setitem(MODELS, "linear", "linear:Linear")
    monkeypatch.setattr(registry, "RULES", (*RULES, rule))

    def json(line):
        return assoc(f"{line} --format json").json

    assert json("train letters --model linear")["stable"] == 3
    assert json("recall --noise 0.1 --trace")["summary"]["rate"] == 1
    assert json("noise-sweep --noise 0.1 --trials 2")["rows"][0]["rate"] == 1
    assert json("capacity --model linear --neurons 8 --count 2 --trials 1")["rows"][0]["rate"] == 1
    assert len(json("inspect --samples 2")["patterns"]) == 3
    assert json("attractors --samples 5")["attractors"]
    assert "--temperature has no meaning" in assoc("recall --temperature 0.1").err
