"""What is on the board, and all that a user can do to it. There is no terminal here.

Each change makes a new `Scene`, so undo is a list of them. The slow work, training and recall, is
asked for with `next_job` and handed back with `finish`, so that it can be done on another thread.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextvars import Context
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from ..arrays import Cells, Floats, Shape, is_one_hot, overlaps
from ..dynamics.settings import WARM_UPDATES, Dynamics, Update
from ..errors import AssocError
from ..formats import weights
from ..formats.ledger import Ledger, keeping
from ..formats.write import output_files, write_patterns
from ..network import Layer, Network, Progress
from ..noise import Corruption, Purpose, generator, share_of
from ..patterns import Patterns, shape_text
from ..registry import model_class, rules_of
from ..report.bitmaps import Picture
from ..report.page import Styled
from ..report.recall.film import Film, Measure, before_and_after
from ..report.recall.summary import endings
from ..rules.apply import follow, storable
from ..rules.recipe import Recipe, RuleChoice

LONGEST_SIDE = 64
DAMAGE = 0.1  # of the cells, that one press flips or erases
BAND = 0.4  # of the rows, that one press hides
TEMPERATURES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.5, 2, 5, 10, 20, 50, 100)
WARM_SWEEPS = 100
MOST_FRAMES = 150
FLIP_BY_FLIP_UP_TO = 1024  # neurons; with more, a frame for each update would take seconds
KEPT_NETWORKS = 3  # so that going back to a rule is instant, though a matrix can be 100 MB

Item = TypeVar("Item")


def check_showable(patterns: Patterns) -> None:
    """Refuse patterns that are too large for the board. A vector is folded into rows."""
    for shape in filter(None, (patterns.shape, patterns.target_shape)):
        if max(shape) > (LONGEST_SIDE**2 if shape[0] == 1 else LONGEST_SIDE):
            raise AssocError(
                f"The board shows up to {LONGEST_SIDE}x{LONGEST_SIDE} cells, and these are "
                f"{shape_text(shape)}; `shape=` resizes pictures as they are read."
            )


@dataclass(frozen=True, eq=False)
class Memory:
    """The board's list of patterns, and the rule that stores them.

    Attributes:
        spares: single patterns that are at hand but not stored, such as those that were dropped.
        rule: None for weights that came from the user, which no rule here can make again.
        opened: the network, if it came ready from a file.
    """

    patterns: Patterns
    spares: tuple[Patterns, ...]
    rule: RuleChoice | None
    opened: Network | None = None

    def __len__(self) -> int:
        return len(self.patterns) + len(self.spares)

    def __getitem__(self, position: int) -> Patterns:
        """Return one pattern of the list, in which the spares follow those that are stored."""
        spare = position - len(self.patterns)
        return self.patterns.take([position]) if spare < 0 else self.spares[spare]

    @cached_property
    def names(self) -> list[str]:
        """What each is called: its class, if it has one."""
        parts = (self.patterns, *self.spares)
        return [name for part in parts for name in part.classes or part.names]

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        """The network's layers, which the board needs before it is trained."""
        size, shape, other = self.patterns.size, self.patterns.shape, self.patterns.target_shape
        if other is None:
            return (Layer(slice(0, size), shape),)
        return Layer(slice(0, size), shape, "x"), Layer(slice(size, None), other, "y")

    @cached_property
    def states(self) -> Floats:
        """The stored patterns as whole states."""
        sides = [side for side in (self.patterns.cells, self.patterns.targets) if side is not None]
        return np.hstack(sides).astype(np.float32)

    @property
    def has_numbered_codes(self) -> bool:
        """Whether a BAM's codes just number its patterns, and so can be made anew."""
        codes = self.patterns.targets
        if codes is None or len(codes) != codes.shape[1]:
            return False
        return np.array_equal(codes > 0, np.eye(len(codes), dtype=np.bool_))


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that a run depends on: the memory, the probe and the dynamics.

    Attributes:
        probe: the whole state that the run starts from.
        layer: the layer that is being drawn on, and that a BAM starts from.
        chosen: the position of the pattern that was last taken or stored.
        is_drawn: whether the probe holds strokes that no pattern on the list has.
    """

    memory: Memory
    probe: Cells
    layer: int = 0
    update: Update | None = None
    temperature: float = 0
    chosen: int | None = None
    is_drawn: bool = False

    def dynamics(self, seed: int) -> Dynamics:
        """Say how to run. Under a temperature, the default replaces an order that takes none."""
        is_warm = bool(self.temperature)
        return Dynamics(
            update=self.update if not is_warm or self.update in WARM_UPDATES else None,
            temperature=self.temperature or None,
            max_steps=WARM_SWEEPS if is_warm else None,
            reverse=bool(self.layer),
            seed=seed,
        )


class Playback(NamedTuple):
    """A scene's run, ready to be shown.

    Attributes:
        pictures: one for each frame of the film, and then the end, with no change marked.
        ending: what was reached, in words.
    """

    film: Film
    pictures: list[Picture]
    curve: Measure
    ending: Styled


class Job(NamedTuple):
    """Slow work that touches nothing in the session: to train a memory, or to run a scene."""

    subject: Memory | Scene
    work: Callable[[Progress], Network | Playback]


class Session:
    """The board. An action that is refused raises `AssocError`, and changes nothing.

    Args:
        recipe: its model and rule, where they are not the default or those of `origin`.
        origin: a network from a file. It is run as it is, until its patterns or rule change.
        spares: patterns to offer, which are not stored.

    Attributes:
        position: the picture of the playback that is shown, from 0 for the probe.
    """

    def __init__(
        self,
        patterns: Patterns,
        recipe: Recipe,
        *,
        origin: Network | None = None,
        spares: Iterable[Patterns] = (),
        seed: int = 0,
    ) -> None:
        self.origin, self.seed, self.position = origin, seed, 0
        self.model = recipe.model or (origin.model if origin else recipe.model_for(patterns))
        if model_class(self.model).takes_shades:
            raise AssocError(
                f"The board draws cells that are on or off, and a {self.model} network has "
                "shades. Open patterns instead, as in `assoc play letters.yaml`."
            )
        rule, opened = recipe.rule, None
        if origin and origin.model == self.model and rule is None:
            rule = None if origin.training.custom else origin.training.rule
            opened = origin if patterns is origin.patterns else None
        if opened is None:
            patterns = self._storable(patterns)
            rule = rule or self._recipe(None).rule_for(patterns).name
            self._recipe(rule).rule_for(patterns)  # refuses another model's rule
        check_showable(patterns)
        self._rules: list[RuleChoice] = [*rules_of(self.model), *([rule] if callable(rule) else [])]
        memory = Memory(patterns, tuple(spares), rule, opened)
        self.scene = Scene(memory, _blank(memory))
        self._history: list[Scene] = []
        self._networks: dict[Memory, Network | AssocError] = {}
        self._playback: Playback | AssocError | None = None
        self._corruptions = 0
        self._saved = {key for part in (patterns, *memory.spares) for key in _content_keys(part)}
        if len(memory):
            self.take(0)
            self._history.clear()

    # What is shown

    @property
    def memory(self) -> Memory:
        return self.scene.memory

    @property
    def network(self) -> Network | None:
        """The network of the patterns and the rule as they are now, once it is trained."""
        network = self._networks.get(self.memory)
        return network if isinstance(network, Network) else None

    @property
    def playback(self) -> Playback | None:
        """The run of the scene as it is now, once it is made."""
        return self._playback if isinstance(self._playback, Playback) else None

    @property
    def failure(self) -> AssocError | None:
        """Why the training or the run was refused, if it was."""
        results = self._networks.get(self.memory), self._playback
        return next((each for each in results if isinstance(each, AssocError)), None)

    @property
    def frame(self) -> int:
        """The frame of the film that is shown."""
        return min(self.position, len(self.playback.film.trace) - 1) if self.playback else 0

    @property
    def is_over(self) -> bool:
        """Whether the end of the run is shown."""
        return self.playback is not None and self.position == len(self.playback.pictures) - 1

    @property
    def state(self) -> Cells:
        """The whole state that is shown."""
        return self.playback.film.trace.states[self.frame] if self.playback else self.scene.probe

    @property
    def picture(self) -> Picture:
        """That state, with its last changes marked."""
        if self.playback and self.position:
            return self.playback.pictures[self.position]
        return Picture("probe", _split(self.memory, self.scene.probe))

    @property
    def overlaps(self) -> Floats:
        """That state's overlap with each stored pattern, from -1 to 1."""
        return overlaps(self.state[None], self.memory.states)[0] / len(self.state)

    # The slow work

    def next_job(self) -> Job | None:
        """Return the work that the scene still waits for."""
        memory, network = self.memory, self.network
        if memory not in self._networks and (memory.opened or len(memory.patterns)):
            return Job(memory, partial(self._train, memory))
        if network and self._playback is None:
            return Job(self.scene, partial(self._run, network, self.scene))
        return None

    def wants(self, job: Job) -> bool:
        """Tell whether a job is still for what is on the board."""
        return job.subject is self.memory or job.subject is self.scene

    def finish(self, job: Job, result: Network | Playback | AssocError) -> None:
        """Take a job's result, unless the board has moved on."""
        if job.subject is self.memory and not isinstance(result, Playback):
            latest = list(self._networks.items())[1 - KEPT_NETWORKS :]
            self._networks = dict([*latest, (self.memory, result)])
        elif job.subject is self.scene and not isinstance(result, Network):
            self._playback = result

    def _recipe(self, rule: RuleChoice | None) -> Recipe:
        recipe = Recipe(self.model, rule)
        return recipe.continuing(self.origin) if self.origin else recipe

    def _train(self, memory: Memory, progress: Progress) -> Network:
        network = memory.opened or follow(self._recipe(memory.rule), memory.patterns, progress)
        if len(network.patterns):
            _ = network.stable  # which takes a run of every pattern, and is then kept
        return network

    def _run(self, network: Network, scene: Scene, _: Progress) -> Playback:
        x, *y = (
            Patterns(cells[None], shape, ("Probe",))
            for cells, shape in _split(scene.memory, scene.probe)
        )
        dynamics = vars(scene.dynamics(self.seed))
        result = network.recall(x, y=y[0] if y else None, expect=False, **dynamics)
        size = len(scene.probe)
        every = (
            size // 32 if result.dynamics.is_in_cold_sweeps and size > FLIP_BY_FLIP_UP_TO else None
        )
        film = Film.in_slow_motion(result, 0, every, MOST_FRAMES)
        pictures = [*film.pictures(), before_and_after(result, 0)[2]]
        return Playback(film, pictures, film.curve(), endings(result, 1)[0])

    # Moving through the run

    def step(self, frames: int) -> None:
        """Move forwards or backwards, as far as the run goes."""
        if self.playback:
            self.position = min(max(self.position + frames, 0), len(self.playback.pictures) - 1)

    # Changing the probe. A change starts from the state that is shown, and makes it the probe.

    def paint(
        self, layer: int, cells: Sequence[int], value: int, *, same_stroke: bool = False
    ) -> None:
        """Set these cells of a layer. With `same_stroke`, one undo also takes back the last."""
        probe = self.state.copy()
        probe[self.memory.layers[layer].cells][list(cells)] = value
        is_drawn = self.scene.is_drawn or not np.array_equal(probe, self.state)
        scene = replace(self.scene, probe=probe, layer=layer, is_drawn=is_drawn)
        if same_stroke:
            self._show(scene)
        else:
            self._change_to(scene)

    def take(self, position: int) -> None:
        """Start from a pattern. Of a stored pair, just the layer that is being drawn on is set."""
        if not 0 <= position < len(self.memory):
            raise AssocError(f"There is no pattern {position + 1}.")
        pattern, layers = self.memory[position], self.memory.layers
        is_stored = position < len(self.memory.patterns)
        layer = self.scene.layer if is_stored else 0
        probe = np.zeros_like(self.scene.probe)
        for at, side in enumerate((pattern.cells, pattern.targets)[: len(layers)]):
            if side is not None and side.size == layers[at].size and (at == layer or not is_stored):
                probe[layers[at].cells] = side[0]
        self._change_to(
            replace(self.scene, probe=probe, layer=layer, chosen=position, is_drawn=False)
        )

    def mix(self) -> None:
        """Start from the majority of the first three stored patterns."""
        if len(self.memory.patterns) < 3:
            raise AssocError("A mixture takes three stored patterns.")
        majority = np.sign(self.memory.states[:3].sum(axis=0))
        self._set_layer(majority[self._layer.cells], is_drawn=False)

    def add_noise(self) -> None:
        self._corrupt(Corruption(flips=max(1, share_of(DAMAGE, self._layer.size))))

    def erase(self) -> None:
        """Make some more cells unknown."""
        self._corrupt(Corruption(erase=max(DAMAGE, 1 / self._layer.size)))

    def cover(self) -> None:
        """Make a band of rows unknown."""
        self._corrupt(Corruption(cover=BAND))

    def invert(self) -> None:
        self._set_layer(-self.state[self._layer.cells], self.scene.is_drawn)

    def clear(self) -> None:
        """Turn every cell off. Of a BAM, the layer that is not being drawn on stays."""
        self._set_layer(-1, is_drawn=self.scene.is_drawn and len(self.memory.layers) > 1)

    def switch_layer(self) -> None:
        if len(self.memory.layers) > 1:
            self._change_to(replace(self.scene, probe=self.state, layer=1 - self.scene.layer))

    def undo(self) -> None:
        if not self._history:
            raise AssocError("There is nothing to undo.")
        self._show(self._history.pop())

    @property
    def _layer(self) -> Layer:
        return self.memory.layers[self.scene.layer]

    def _corrupt(self, corruption: Corruption) -> None:
        self._corruptions += 1
        rng = generator(self.seed, Purpose.NOISE, self._corruptions)
        cells = corruption.apply(self.state[None, self._layer.cells], self._layer.shape, rng)
        self._set_layer(cells[0], self.scene.is_drawn)

    def _set_layer(self, cells: Cells | int, is_drawn: bool) -> None:
        probe = self.state.copy()
        probe[self._layer.cells] = cells
        self._change_to(replace(self.scene, probe=probe, is_drawn=is_drawn))

    def _change_to(self, scene: Scene) -> None:
        """Show a scene, and keep the present one for undo."""
        self._history.append(self.scene)
        self._show(scene)

    def _show(self, scene: Scene) -> None:
        self.scene, self._playback, self.position = scene, None, 0

    # Changing the network. The probe stays, and its run starts again.

    def switch_rule(self, by: int) -> None:
        memory = self.memory
        rule = _next_in_ring(self._rules, memory.rule, by)
        if rule == memory.rule:
            raise AssocError(f"The {self.model} model has no other rule.")
        self._change_to(replace(self.scene, memory=replace(memory, rule=rule, opened=None)))

    def switch_update(self, by: int) -> None:
        network = self._any_network()
        scenes = [replace(self.scene, update=update) for update in get_args(Update)]
        orders = [scene.update for scene in scenes if self._order(network, scene) == scene.update]
        if not orders:
            raise AssocError(f"The {self.model} model has no update order.")
        update = _next_in_ring(orders, self._order(network, self.scene), by)
        self._change_to(replace(self.scene, update=update))

    def switch_temperature(self, by: int) -> None:
        at = min(max(TEMPERATURES.index(self.scene.temperature) + by, 0), len(TEMPERATURES) - 1)
        scene = replace(self.scene, temperature=TEMPERATURES[at])
        if self._order(self._any_network(), scene) is None:
            raise AssocError(f"The {self.model} model has no temperature.")
        if scene.temperature != self.scene.temperature:
            self._change_to(scene)

    def _order(self, network: Network, scene: Scene) -> Update | None:
        """Return the order that a scene would run in, unless the network has none or refuses it."""
        try:
            return network.resolve(scene.dynamics(self.seed)).update
        except AssocError:
            return None

    def _any_network(self) -> Network:
        """Return any of the networks, as all of one model can run in the same ways."""
        for network in (self.network, *self._networks.values()):
            if isinstance(network, Network):
                return network
        raise AssocError("There is no trained network yet.")

    # Changing the patterns

    def name_to_store(self) -> str:
        """Check that the state can be stored, and return the name of any spare that it is."""
        self._patterns_with_state(None)
        drawing = self.state[self.memory.layers[0].cells]
        twins = (spare for spare in self.memory.spares if (spare.cells == drawing).all())
        return next(((twin.classes or twin.names)[0] for twin in twins), "")

    def store(self, name: str) -> None:
        """Store the state that is shown. Among patterns with classes, the name is its class."""
        memory = self.memory
        if not name:
            raise AssocError("A pattern needs a name.")
        if name in memory.patterns and not memory.patterns.classes:
            raise AssocError(f"{name} is stored already. Choose another name, or drop it first.")
        patterns = self._patterns_with_state(name)
        (drawing,) = _content_keys(patterns[-1])
        spares = tuple(spare for spare in memory.spares if _content_keys(spare) != [drawing])
        scene = replace(self.scene, probe=self.state, chosen=len(patterns) - 1, is_drawn=False)
        self._replace_patterns(scene, patterns, spares)

    def drop(self) -> None:
        """Make the chosen pattern a spare."""
        memory, chosen = self.memory, self.scene.chosen
        if chosen is None or chosen >= len(memory.patterns):
            raise AssocError("Take a stored pattern first, and then drop it.")
        self._check_rule()
        stored = memory.patterns.without_targets() if memory.has_numbered_codes else memory.patterns
        kept = stored.take(at for at in range(len(stored)) if at != chosen)
        scene = replace(self.scene, chosen=len(kept))
        self._replace_patterns(scene, kept, (stored[chosen], *memory.spares))

    def _patterns_with_state(self, name: str | None) -> Patterns:
        """Return the stored patterns and the state. Numbered codes are left to be made anew."""
        self._check_rule()
        stored = self.memory.patterns
        (x, shape), *others = _split(self.memory, self.state)
        new = Patterns(x[None], shape, (name,))
        if not x.all():
            raise AssocError("Only a probe may have unknown cells. Fill them in, or run first.")
        for y, y_shape in others:
            if self.memory.has_numbered_codes and (is_one_hot(y[None]) or not y.all()):
                stored = stored.without_targets()
            elif y.all():
                new = replace(new, targets=y[None], target_shape=y_shape)
            else:
                raise AssocError("Y has unknown cells. Draw both layers to store a pair.")
        return Patterns.joined([stored, new])

    def _replace_patterns(
        self, scene: Scene, patterns: Patterns, spares: tuple[Patterns, ...]
    ) -> None:
        memory = Memory(self._storable(patterns), spares, self.memory.rule)
        check_showable(memory.patterns)
        if memory.layers != self.memory.layers:  # Y has another length, and other codes
            probe, x = _blank(memory), memory.layers[0].cells
            probe[x] = scene.probe[x]
            scene = replace(scene, probe=probe, layer=0)
        self._change_to(replace(scene, memory=memory))

    def _storable(self, patterns: Patterns) -> Patterns:
        if len(patterns):
            return storable(patterns, self.model)
        return patterns if model_class(self.model).takes_targets else patterns.without_targets()

    def _check_rule(self) -> None:
        if self.memory.rule is None:
            raise AssocError("No rule here made these weights. Choose one to change the patterns.")

    # Saving

    @property
    def unsaved(self) -> list[str]:
        """The names of the patterns that were drawn here, and are in no file."""
        parts = (self.memory.patterns, *self.memory.spares)
        keys = (key for part in parts for key in _content_keys(part))
        pairs = zip(self.memory.names, keys, strict=True)
        return [name for name, key in pairs if key not in self._saved]

    def files_replaced_by(self, path: str) -> list[Path]:
        """List the files that saving there would replace."""
        files = [Path(path)] if _is_for_weights(path) else output_files(self.memory.patterns, path)
        return [file for file in files if os.path.lexists(file)]

    def save(self, path: str) -> list[str]:
        """Write the network to an .npz file, or the stored patterns to any other, over any there.

        Returns:
            A sentence for each thing that the format dropped.
        """
        patterns, network = self.memory.patterns, self.network
        # A command writes each file once, and only as it ends. The board may save many times, so a
        # save runs outside the command's context, with a ledger of its own.
        alone = Context()
        with keeping(Ledger()):
            if _is_for_weights(path):
                if network is None:
                    raise AssocError("There is no trained network yet.")
                alone.run(weights.save, network, path, force=True)
                notes = []
            elif len(patterns):
                notes = alone.run(write_patterns, patterns, path)
            else:
                raise AssocError("No pattern is stored yet.")
        self._saved.update(_content_keys(patterns.without_targets() if notes else patterns))
        return notes


def _is_for_weights(path: str) -> bool:
    return path.lower().endswith(".npz")


def _blank(memory: Memory) -> Cells:
    """Return a state whose first layer is off, and any other unknown."""
    state = np.zeros(sum(layer.size for layer in memory.layers), np.int8)
    state[memory.layers[0].cells] = -1
    return state


def _split(memory: Memory, state: Cells) -> list[tuple[Cells, Shape]]:
    return [(state[layer.cells], layer.shape) for layer in memory.layers]


def _content_keys(patterns: Patterns) -> list[bytes]:
    """Return a key for each pattern's cells and target, leaving out a one-hot code."""
    keys = [cells.tobytes() for cells in patterns.cells]
    if patterns.targets is None:
        return keys
    codes = (b"" if is_one_hot(code[None]) else code.tobytes() for code in patterns.targets)
    return [key + code for key, code in zip(keys, codes, strict=True)]


def _next_in_ring(items: Sequence[Item], item: Item | None, by: int) -> Item:
    """Step through a ring of items. From outside it, start at the first."""
    return items[(items.index(item) + by) % len(items)] if item in items else items[0]
