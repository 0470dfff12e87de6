"""The options of `assoc recall` that say what is presented, and reading the probes they name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from ..errors import AssocError, counted
from .inputs import Reading
from .options import CORRUPTING, Cover, Erase, Flips, option, refuse
from .output import Output
from .states import typed_patterns

if TYPE_CHECKING:
    from ..network import Network
    from ..patterns import Patterns

PRESENTING = "Other probes"


@dataclass(frozen=True)
class Corrupting:
    """The ways to corrupt a probe, besides --noise."""

    flips: Flips = None
    erase: Erase = None
    cover: Cover = None


@dataclass(frozen=True)
class Presenting:
    """The probes that come from no file, and the mask that is laid over any."""

    state: Annotated[
        list[str] | None,
        option(
            'Type a probe, as in "1 -1 ? 1". Repeat for more.', metavar="CELLS", panel=PRESENTING
        ),
    ] = None
    y_state: Annotated[
        list[str] | None,
        option("Type a BAM's Y side, to go with it or alone.", metavar="CELLS", panel=PRESENTING),
    ] = None
    random: Annotated[
        int | None, option("Start from this many random states.", metavar="COUNT", panel=PRESENTING)
    ] = None
    mask: Annotated[
        str | None,
        option(
            "Make unknown the cells that are on in this picture.", metavar="FILE", panel=CORRUPTING
        ),
    ] = None

    def is_y_alone(self, files: list[str] | None) -> bool:
        """Tell whether a Y side is all there is, so that it has to go first."""
        return bool(self.y_state) and not (files or self.state or self.random is not None)

    def read(
        self,
        files: list[str] | None,
        network: "Network",
        reading: Reading,
        out: Output,
        *,
        reverse: bool,
        seed: int,
    ) -> dict[str, Any]:
        """Return the `probes`, `y` and `mask` of `Network.recall`."""
        from ..noise import Purpose, random_patterns

        if not network.takes_targets:
            refuse("to a network that is not a BAM", y_state=self.y_state)
        own = network.presented(reverse)
        like = network.patterns if self.y_state else own
        probes = self._typed(self.state, "--state", network)
        mask = None if self.mask is None else _read_mask(self.mask, own, reading, out)
        if files:
            refuse("together with probe files", random=self.random, state=self.state)
            has_targets = network.takes_targets and not self.y_state
            probes = reading.read(files, like=like, mask=mask, targets=has_targets)
        elif self.random is not None:
            refuse("together with --state", random=self.state and self.random)
            probes = random_patterns(self.random, like.shape, seed=seed, purpose=Purpose.STARTS)
        if mask is not None and files and (reading.fit or own.preparation.fit):
            out.notes(["The mask is not fitted. It is laid over each probe after that is."])
        return {
            "probes": probes,
            "y": self._typed(self.y_state, "--y-state", network),
            "mask": mask,
        }

    @staticmethod
    def _typed(texts: list[str] | None, flag: str, network: "Network") -> "Patterns | None":
        if not texts:
            return None
        typed = typed_patterns(texts, flag, binary=network.is_binary)
        sizes = [layer.size for layer in network.layers]
        if typed.size not in sizes:
            takes = (
                f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} in X and {sizes[1]:,} in Y"
            )
            raise AssocError(
                f"{flag} has {counted(typed.size, 'cell')}, but the network takes {takes}."
            )
        return typed


def _read_mask(path: str, own: "Patterns", reading: Reading, out: Output) -> "Patterns":
    from ..formats.read import read_mask

    shape = reading.rows_and_columns
    mask = read_mask(path, own, shape=shape, ink=reading.ink, encoding=reading.encoding)
    out.notes(mask.notes)
    if len(mask) == 1:
        out.notes([f"{path} makes {(mask.cells > 0).sum():,} of {mask.size:,} cells unknown."])
    return mask
