"""assoc capacity"""

from typing import Annotated

from . import values
from .inputs import Pairing, Reading
from .options import (
    RULE_NAMES,
    Erase,
    Flips,
    ModelName,
    Noise,
    On,
    Only,
    Running,
    Scaling,
    Temperature,
    Tuning,
    files,
    option,
    refuse,
)
from .output import Gate, Output, Plot, check_plot

EXAMPLES = [
    "assoc capacity --neurons 1000 --rule hebb",
    "assoc capacity --model bam --neurons 50,100,200",
    "assoc capacity alphabet.yaml --rule hebb,storkey,projection --success 1",
]

PASSING = "What passes"


def command(
    *,
    patterns: Annotated[
        list[str] | None, files("Patterns to store, in order. By default, random ones.")
    ] = None,
    model: ModelName = None,
    rule: Annotated[
        str | None, option(f"Rules to compare (hebb). {RULE_NAMES}", metavar="A,B")
    ] = None,
    neurons: Annotated[str | None, option("Sizes of network (100).", metavar="LIST")] = None,
    outputs: Annotated[
        int | None, option("The size of a BAM's Y layer (as X).", metavar="M")
    ] = None,
    load: Annotated[
        str | None,
        option("Patterns per neuron to try. By default it finds the edge.", metavar="LIST"),
    ] = None,
    count: Annotated[str | None, option("Numbers of patterns to try.", metavar="LIST")] = None,
    trials: Annotated[int, option("Networks for each count (5).", metavar="N")] = 5,
    noise: Noise = None,
    on: On = None,
    only: Only = None,
    success: Annotated[
        float,
        option("The share of patterns that must come back (0.5).", metavar="SHARE", panel=PASSING),
    ] = 0.5,
    max_error: Annotated[
        float,
        option("The share of their bits that may be wrong (0.01).", metavar="SHARE", panel=PASSING),
    ] = 0.01,
    require: Annotated[
        float | None,
        option("Exit 1 if a capacity per neuron is below this.", metavar="LOAD", panel=PASSING),
    ] = None,
    flips: Flips = None,
    erase: Erase = None,
    running: Running,
    temperature: Temperature = None,
    tuning: Tuning,
    pairing: Pairing,
    reading: Reading,
    scaling: Scaling,
    plot: Plot = None,
    out: Output,
) -> None:
    """Find how many patterns a network holds, beside the theory."""
    from ..experiments.capacity import capacity
    from ..report.capacity import CapacityReport

    gate, given = Gate(require, most=10**6), None
    check_plot(plot)
    inputs = {"only": only} | vars(pairing) | vars(reading)
    if patterns:
        given = pairing.read(patterns, reading, only, model)
        out.notes(given.notes)
    else:
        refuse("without pattern files", **inputs)

    source, settings = given.source if given else "", {"patterns": patterns, **inputs}
    result = out.experiment(
        "Storing and recalling",
        lambda progress: capacity(
            given,
            model=model or "hopfield",
            rules=list(dict.fromkeys(values.names(rule) or ())),
            neurons=values.whole_numbers("--neurons", neurons),
            outputs=outputs,
            on=on,
            load=values.numbers("--load", load),
            count=values.whole_numbers("--count", count),
            trials=trials,
            success=success,
            max_error=max_error,
            noise=noise,
            flips=flips,
            erase=erase,
            temperature=temperature,
            progress=progress,
            **vars(running) | vars(scaling) | tuning.given(),
        ),
        lambda found: (CapacityReport(found, source), {**settings, **found.settings}),
        plot,
    )
    gate.judge(min(edge.load for edge in result.capacity), "The capacity per neuron")
