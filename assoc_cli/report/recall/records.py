"""A recall as records, for JSON or, where they are `flat`, for CSV."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arrays import Floats
from ...recall.result import Recall
from ..report import Record
from ..states import state_fields
from ..terminal import safe
from .film import Film, by_name


def summary_record(result: Recall) -> Record:
    """Return the counts and the rate, and with classes the confusion table."""
    summary: Record = {"probes": len(result), "recalled": result.recalled, "rate": result.rate}
    summary |= {"judged": result.judged, "correct": result.correct}
    if result.network.patterns.classes:
        summary["balanced_rate"] = result.balanced_rate
        # JSON has no null key, so no class is "".
        summary["confusion"] = {
            expected: {found or "": count for found, count in row.items()}
            for expected, row in result.confusion.items()
        }
    return summary


def result_records(result: Recall, numbers: bool, *, flat: bool) -> list[Record]:
    """Return a record for each probe."""
    network, nothing = result.network, [None] * len(result)
    has_patterns = bool(len(network.patterns))
    columns = {
        "probe": result.probes.names,
        "expected": result.expected,
        "outcome": result.outcomes,
        "match": result.matches,
        "nearest": result.nearest,
        "distance": result.distances if has_patterns else nothing,
        "overlap": result.overlaps if has_patterns else nothing,
        "steps": result.steps,
        "energy": nothing if result.energies is None else result.energies,
    }
    # These follow the state, so that scripts which count columns keep working.
    later: dict[str, Any] = {
        "probe_distance": result.probe_distances if has_patterns else nothing,
        "class": result.classes,
        "mixture": result.mixtures,
    }
    later["activations"] = _outputs(result, result.activations, numbers)
    parts = zip(_rows(columns), result.run.states, _rows(later), strict=True)
    return [a | state_fields(network, state, numbers, flat=flat) | b for a, state, b in parts]


def trace_records(
    result: Recall, probe: int, every: int | None, numbers: bool, *, flat: bool
) -> list[Record]:
    """Return a record for each frame of one probe's trace."""
    network, film = result.network, Film.of(result, probe, every, None)
    trace, nothing = film.trace, [None] * len(film.trace)
    neurons = [film.neuron(frame) for frame in range(len(trace))]
    places = [(None, None) if at is None else network.locate(at) for at in neurons]
    comparison = film.comparison
    columns: dict[str, Any] = {
        "step": trace.steps,
        "update": trace.updates,
        "layer": [layer for layer, _ in places] if len(network.layers) > 1 else None,
        "neuron": [number for _, number in places],
        "flipped": trace.flipped,
        "energy": nothing if trace.energies is None else trace.energies,
        "distance": sum(comparison.distances.values()) if comparison else nothing,
        "nearest": comparison.nearest if comparison else nothing,
    }
    overlaps = by_name(network, comparison.overlaps) if comparison else {}
    if flat:
        columns |= {f"overlap_{safe(name)}": values for name, values in overlaps.items()}
    else:
        columns["overlaps"] = _rows(overlaps) or [{}] * len(trace)
    outputs = _outputs(result, trace.activations, numbers)
    columns["activations"] = outputs if trace.scores is None else trace.scores
    rows = zip(_rows(columns), trace.states, strict=True)
    return [row | state_fields(network, state, numbers, flat=flat) for row, state in rows]


def update_records(result: Recall, probe: int, numbers: bool, *, flat: bool) -> list[Record]:
    """Return a record for each update in one probe's working."""
    network, records = result.network, []
    layer = ["layer"] if len(network.layers) > 1 else []
    chance = ["probability"] if result.dynamics.temperature else []
    keys = ["step", *layer, "neuron", "field", "threshold", *chance, "old", "new", "energy"]
    for update in result.explain(probe):
        record = {key: getattr(update, key) for key in keys}
        if update.pattern is not None:
            record["pattern"] = update.pattern
        else:
            record["confirms"] = update.confirms
            record |= state_fields(network, update.state, numbers, flat=flat)
        records.append(record)
    return records


def _outputs(result: Recall, activations: Floats | None, numbers: bool) -> Floats | None:
    """Put tanh neurons' activations from 0 to 1 where the states beside them are 0 and 1."""
    is_binary = numbers and result.network.is_binary and result.dynamics.gain
    return (1 + activations) / 2 if is_binary and activations is not None else activations


def _rows(columns: Mapping[str, Any]) -> list[Record]:
    """Turn columns into rows of plain Python values. A column that is None is left out."""
    lists = {
        key: values.tolist() if isinstance(values, np.ndarray) else values
        for key, values in columns.items()
        if values is not None
    }
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
