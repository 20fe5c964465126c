"""What a classifier is given. The test clips' labels are not part of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.sec.features.nystrom import project_to_span
from analysis.sec.features.scaling import Blocks, take, unit_rows


class Inputs(NamedTuple):
    vectors: Blocks = ()  # action vectors, human or predicted
    audio: Blocks = ()

    @property
    def blocks(self) -> Blocks:
        return [*self.vectors, *self.audio]

    def take(self, rows: np.ndarray) -> "Inputs":
        return Inputs(take(self.vectors, rows), take(self.audio, rows))


@dataclass(frozen=True)
class Split:
    train: Inputs
    test: Inputs
    # The training clips' labels, numbered from 0 without gaps. If a clip can have several, this is
    # clips x labels, true or false.
    labels: np.ndarray
    folds: np.ndarray  # of the training clips, for choosing settings
    seed: int

    @cached_property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The paper's input: features side by side, each row at unit length.

        Action vectors share one scale and are used as they are. With audio, all is standardised.
        """
        if self.train.audio:
            return project_to_span(self.train.blocks, self.test.blocks, self.seed)
        return unit_rows(np.hstack(self.train.vectors)), unit_rows(np.hstack(self.test.vectors))
