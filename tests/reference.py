"""The textbook, written naively: every field and energy from scratch, in exact arithmetic."""

import math
from fractions import Fraction

import numpy as np


def bits(*texts):
    return np.array([[1 if c in "1#" else -1 for c in text if c != "/"] for text in texts])


class Chance:
    """assoc's generator: x -> 6364136223846793005 x mod 2^63, of which the top 32 bits are used."""

    def __init__(self, state):
        self.state = int(state)

    def draw(self):
        self.state = self.state * 6364136223846793005 % 2**63
        return Fraction(self.state // 2**31, 2**32)


class Pairwise:
    """Any network as one square matrix of whole numbers; a BAM's has two empty blocks."""

    def __init__(self, network):
        self.divisor = network.wiring.divisor
        self.weights = self.whole(network.weights)
        self.thresholds = self.whole(network.thresholds)
        self.off = 0 if network.training.options["units"] == "binary" else -1
        if network.model == "bam":
            n, m = self.weights.shape
            square = np.zeros((n + m, n + m), object)
            square[n:, :n] = self.weights.T
            square[:n, n:] = network.wiring.backward.matrix.T.astype(np.int64)
            self.weights = square

    def whole(self, values):
        return np.rint(values * self.divisor).astype(np.int64).astype(object)

    def levels(self, state):
        return np.array([self.off if cell < 0 else cell for cell in state], object)

    def field(self, state, i):
        return self.weights[i] @ self.levels(state) - self.thresholds[i]

    def energy(self, state):
        levels = self.levels(state)
        return Fraction(-(levels @ self.weights @ levels), 2) + self.thresholds @ levels

    def drop(self, state, i, new):
        if (self.weights == self.weights.T).all():
            return self.energy(state) - self.energy(with_cell(state, i, new))
        change = self.levels([new])[0] - self.levels([state[i]])[0]
        return change * self.field(state, i) + Fraction(self.weights[i, i] * change**2, 2)


class Dense:
    def __init__(self, network, function):
        self.patterns, self.function = network.stored.astype(int), function

    def energy(self, state):
        return -sum(self.function(int(overlap)) for overlap in self.patterns @ state)

    def field(self, state, i):
        return self.energy(with_cell(state, i, -1)) - self.energy(with_cell(state, i, 1))

    def drop(self, state, i, new):
        return self.energy(state) - self.energy(with_cell(state, i, new))


def with_cell(state, i, value):
    return [*state[:i], value, *state[i + 1 :]]


def wanted(net, state, i, tie):
    field = net.field(state, i)
    return (field > 0) - (field < 0) or {"keep": state[i], "plus": 1, "minus": -1}[tie]


def strongest_alone(net, state, layer):
    """Winner-take-all: the state with one neuron of a layer on, unless that raises the energy."""
    winner = max(layer, key=lambda i: net.field(state, i))
    alone = [(1 if i == winner else -1) if i in layer else cell for i, cell in enumerate(state)]
    return alone if sum(net.levels(alone)[i] * net.field(state, i) for i in layer) >= 0 else None


def settle(
    net, state, update, tie, max_steps, stream=1, layers=None, temperature=0, order=None, held=()
):
    """The states after each step, and why it stopped.

    `layers` are the turns that sync takes, and the `held` neurons never change.
    """
    state, size, chance = [int(cell) for cell in state], len(state), Chance(stream)
    history, layers = [state], layers or [range(size)]
    order = [number - 1 for number in order] if order else list(range(size))

    def decide(state, i):
        new = wanted(net, state, i, tie)
        if temperature:
            twin = 1 if net.off else 2  # 0/1 units have half the field of their bipolar twin
            if update == "metropolis" and state[i]:
                rise = -net.drop(state, i, -state[i]) * twin**2 / net.divisor
                flips = chance.draw() < math.exp(-max(rise, 0) / temperature)
                return -state[i] if flips and i not in held else state[i]
            on = 1 / (1 + math.exp(-2 * twin * net.field(state, i) / net.divisor / temperature))
            new = 1 if chance.draw() < on else -1
        return state[i] if i in held else new

    while True:
        movers = [
            i for i in range(size) if i not in held and wanted(net, state, i, tie) != state[i]
        ]
        if not movers and not temperature:
            return history, "fixed"
        seen = history[-1 - len(layers) :: -len(layers)]
        if update in ("steepest", "sequential", "sync") and not temperature and state in seen:
            return history, "cycle"
        if len(history) > max_steps:
            return history, "limit"
        if update == "steepest":
            i = max(movers, key=lambda i: net.drop(state, i, wanted(net, state, i, tie)))
            state = with_cell(state, i, wanted(net, state, i, tie))
        elif update == "sync":
            layer = layers[(len(history) - 1) % len(layers)]
            state = [decide(state, i) if i in layer else state[i] for i in range(size)]
        else:
            for turn in range(size):
                if update == "async":
                    pick = turn + int(chance.draw() * (size - turn))
                    order[turn], order[pick] = order[pick], order[turn]
                i = int(chance.draw() * size) if update in ("random", "metropolis") else order[turn]
                state = with_cell(state, i, decide(state, i))
        history.append(state)


def tanh_steps(net, state, gain, update, steps, stream=1, layers=None):
    """The activations of bipolar tanh neurons after each step. A BAM's step 1 sets `layers[0]`."""
    weights, thresholds = (
        each.astype(float) / net.divisor for each in (net.weights, net.thresholds)
    )
    v, size, chance = np.array(state, float), len(state), Chance(stream)
    history, order, layers = [v.copy()], list(range(size)), layers or [range(size)]
    for step in range(steps):
        if update == "sync" or step < len(layers) - 1:
            layer = list(layers[step % len(layers)])
            v[layer] = np.tanh(gain * (weights @ v - thresholds))[layer]
        else:
            for turn in range(size):
                if update == "async":
                    pick = turn + int(chance.draw() * (size - turn))
                    order[turn], order[pick] = order[pick], order[turn]
                i = int(chance.draw() * size) if update == "random" else order[turn]
                v[i] = math.tanh(gain * (weights[i] @ v - thresholds[i]))
        history.append(v.copy())
    return np.array(history)


def storkey(patterns):
    size = patterns.shape[1]
    w = np.zeros((size, size))
    for x in patterns:
        h = [
            [sum(w[i, k] * x[k] for k in range(size) if k not in (i, j)) for j in range(size)]
            for i in range(size)
        ]
        w = w + [
            [(i != j) * (x[i] * x[j] - x[i] * h[j][i] - h[i][j] * x[j]) / size for j in range(size)]
            for i in range(size)
        ]
    return w


def delta(patterns, eta, epochs):
    size = patterns.shape[1]
    w = np.zeros((size, size))
    for x in list(patterns) * epochs:
        w += eta / size * np.outer(x - w @ x, x)
    return w
