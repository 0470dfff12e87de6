"""The options that commands share. None means that an option was not given."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from ..dynamics.settings import Tie, Update
from ..errors import AssocError
from ..rules.table import Model, Units, rules_of
from . import values

CORRUPTING, RUNNING, DAMAGING = "More corruption", "Dynamics", "Damage to the network"
TUNING, READING, SCALING, OUTPUT = "Options of some rules", "Reading files", "Scaling out", "Output"

DEFAULT_WEIGHTS = "weights.npz"


def option(
    help: str, *flags: str, metavar: str | None = None, panel: str | None = None, **more: Any
) -> Any:
    return typer.Option(
        *flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False, **more
    )


def files(help: str) -> Any:
    return typer.Argument(help=help, show_default=False)


RULE_NAMES = " ".join(
    f"For {model}: {', '.join(rules_of(model))}." for model in ("hopfield", "bam", "dense")
)

ModelName = Annotated[
    Model | None, option("hopfield (default), bam, hamming or dense.", metavar="NAME")
]
Weights = Annotated[
    str | None,
    option(
        f"The trained network ({DEFAULT_WEIGHTS}), or a typed matrix.",
        "--weights",
        "-w",
        metavar="FILE",
    ),
]
Only = Annotated[str | None, option("Use just these patterns.", metavar="A,B")]
Noise = Annotated[float | None, option("Flip exactly this share of the cells.", metavar="SHARE")]
Flips = Annotated[
    int | None, option("Flip exactly this many cells.", metavar="K", panel=CORRUPTING)
]
Erase = Annotated[
    float | None, option("Make this share of the cells unknown.", metavar="SHARE", panel=CORRUPTING)
]
Cover = Annotated[
    float | None,
    option("Make a band of this share of the rows unknown.", metavar="SHARE", panel=CORRUPTING),
]
Temperature = Annotated[
    float | None,
    option(
        "Above 0, stochastic updates: 1,000 async sweeps by default.", metavar="T", panel=RUNNING
    ),
]
Reverse = Annotated[bool, option("Present the Y side of a BAM.", "--reverse", panel=RUNNING)]
Asymmetric = Annotated[
    bool, option("Damage each direction of a link on its own.", "--asymmetric", panel=DAMAGING)
]
Seed = Annotated[int, option("Seed for all that is random (0).", metavar="N", panel=OUTPUT)]
On = Annotated[
    float | None, option("The share of cells that is on in random patterns.", metavar="SHARE")
]
Force = Annotated[
    bool, option("Replace the output file, whatever it holds.", "--force", panel=OUTPUT)
]


@dataclass(frozen=True)
class Running:
    update: Annotated[
        Update | None,
        option(
            "steepest (default), async, sequential, random or sync.", metavar="ORDER", panel=RUNNING
        ),
    ] = None
    tie: Annotated[
        Tie | None,
        option(
            "Where a field equals its threshold: keep (default), plus or minus.",
            metavar="RULE",
            panel=RUNNING,
        ),
    ] = None
    max_steps: Annotated[
        int | None, option("Stop after this many steps.", metavar="N", panel=RUNNING)
    ] = None
    seed: Seed = 0


@dataclass(frozen=True)
class Scaling:
    jobs: Annotated[int | None, option("Cores to use (all).", metavar="N", panel=SCALING)] = None
    scheduler: Annotated[
        str | None, option("Run on this Dask cluster.", metavar="ADDRESS", panel=SCALING)
    ] = None


@dataclass(frozen=True)
class Tuning:
    diagonal: Annotated[
        float | None,
        option(
            "Scale the self-connections: 0 by default, 1 keeps them.", metavar="D", panel=TUNING
        ),
    ] = None
    threshold: Annotated[
        str | None,
        option("Every threshold, or a list with one per neuron.", metavar="T", panel=TUNING),
    ] = None
    units: Annotated[
        Units | None,
        option("bipolar (default) for -1/+1, or binary for 0/1.", metavar="KIND", panel=TUNING),
    ] = None
    eta: Annotated[
        float | None, option("The step of delta (0.8) or oja (1/P).", metavar="X", panel=TUNING)
    ] = None
    margin: Annotated[
        float | None, option("The margin that perceptron asks for.", metavar="X", panel=TUNING)
    ] = None
    repeats: Annotated[
        str | None,
        option(
            "How often multiple counts each pair (found if not given).",
            metavar="LIST",
            panel=TUNING,
        ),
    ] = None
    inhibition: Annotated[
        float | None, option("A hamming network's (1 / live units).", metavar="X", panel=TUNING)
    ] = None
    beta: Annotated[
        float | None, option("The sharpness of exponential (4).", metavar="X", panel=TUNING)
    ] = None
    degree: Annotated[
        int | None, option("The power of polynomial (3).", metavar="N", panel=TUNING)
    ] = None

    def given(self) -> dict[str, Any]:
        thresholds = values.numbers("--threshold", self.threshold)
        parsed = vars(self) | {
            "threshold": thresholds[0] if thresholds and len(thresholds) == 1 else thresholds,
            "repeats": values.whole_numbers("--repeats", self.repeats),
        }
        return {name: value for name, value in parsed.items() if value is not None}


def refuse(why: str, **options: Any) -> None:
    """An option that would have no effect is an error, never ignored."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise AssocError(f"--{name.replace('_', '-')} does not apply {why}. Leave it out.")
