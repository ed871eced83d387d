"""The settings that the learners on tile coding share, and the tilings that they define (Chizhov, section 3)."""

import itertools
import math

from pydantic import Field

from rlfa.interface import Learner, Problem
from rlfa.learners.approximators.cmac import Axis, Cmac, Filter, count_cells, create_cmac, make_categorical_axis
from rlfa.learners.traces.sparse import estimate_cell_bytes
from rlfa.settings import NonNegativeFloat

MAX_TILES = 2**21  # in one tiling; more would never fit in a run's memory


class TileCodingSettings(Learner):
    """Settings of tile coding: a CMAC in which every filter covers all inputs."""

    tiles: int = Field(ge=1, le=1000, description="Number of tiles along each input")
    tilings: int = Field(ge=1, le=256, description="Number of shifted tilings")
    learning_rate: NonNegativeFloat = Field(description="Step size α, which is divided among the tilings")

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if (tile_count := count_cells(self.design_filters(problem)[0])) > MAX_TILES:
            raise ValueError(
                f"a tiling divides all {problem.inputs} inputs at once, and its 10^{math.log10(tile_count):.0f} tiles "
                f"would not fit in memory; reduce tiles={self.tiles} or use fewer inputs. Each category has its own "
                "tile, so give a range to a discrete input whose values are ordered numbers "
                "(task.bounds in Gymnasium)"
            )

    def design_filters(self, problem: Problem) -> list[Filter]:
        """Return the tilings. Tiling j is shifted by j / `tilings` of a tile, times each input's displacement."""
        # A displacement that shares a factor with `tilings` would repeat its input's offsets.
        coprime = (odd for odd in itertools.count(1, 2) if self.legacy_encoding or math.gcd(odd, self.tilings) == 1)
        displacements = list(itertools.islice(coprime, problem.inputs))
        return [
            [
                self._make_axis(problem, i, displacement * j % self.tilings)
                for i, displacement in enumerate(displacements)
            ]
            for j in range(self.tilings)
        ]

    def _make_axis(self, problem: Problem, input_index: int, offset: int) -> Axis:
        value_count = problem.value_counts.get(problem.input_names[input_index], math.inf)
        if math.isfinite(value_count) and not self.legacy_encoding:
            return make_categorical_axis(input_index, int(value_count))
        return Axis(input_index, self.tiles + 1, offset / self.tilings)  # one more tile covers the shift

    def build_cmac(self, problem: Problem) -> Cmac:
        """Return the CMAC whose filters are the tilings."""
        return create_cmac(problem, self.design_filters(problem))

    def bytes_per_seed(self, problem: Problem) -> int:
        return sum(map(count_cells, self.design_filters(problem))) * estimate_cell_bytes(problem)
