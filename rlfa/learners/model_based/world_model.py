"""World models solved by prioritized sweeping (Wiering, 7.3.2, 7.3.3 and 7.4.4).

A model counts transitions between cells, and backs up

    Q(c, a) = R(c, a) + Σ_j P(j | c, a) target(j)

where a cell's target is γ V. Two terminal cells, with targets of +1 and −1, follow a final reward that is positive or
not; R is the mean of the remaining reward. Cells form groups (a CMAC's filters) that share one priority queue. No
transition crosses groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlfa.interface import Problem
from rlfa.simd import LANES
from rlfa.simd.kernel import kernel
from rlfa.simd.vectors import (
    Vector,
    any_lane,
    copy_aligned,
    fma,
    full_like,
    load,
    minimum,
    one_hot,
    reduce_max,
    sqrt,
    store,
    where,
    zeros,
)

TERMINAL_TARGETS = (1.0, -1.0)  # the terminal cells have the last indices
MAX_COUNT = 2.0**23  # near the integer precision of float32; above it, all counts of the action are halved
LAYOUT_FIELDS = ("group_start", "group_size", "first_slot")  # of a cell; learning never changes them

# The rows of the scratch array in which several cells are backed up together.
VISIT_COUNT, TARGET_SUM, WORST_TARGET, WORST_COUNT, REWARD_SUM, Q = range(6)


class WorldModel(NamedTuple):
    """Transition counts and action values of each lane, with a priority queue for sweeping."""

    cells: np.ndarray  # [lane, cell]: see `create_world_model`
    targets: np.ndarray  # [lane, cell]: separate from `cells`, so that a group's targets fit in 1 or 2 cache lines
    # A cell owns one slot for each cell of its group and each terminal cell, from its `first_slot` on.
    counts: np.ndarray  # [lane, slot]: `by_action`, of the transitions to each successor
    successors: np.ndarray  # [lane, slot]
    ranks: np.ndarray  # [lane, slot], by the successor's index in the group: 1 for the first seen, or 0 if never seen
    predecessors: np.ndarray  # [lane, slot]
    queue: np.ndarray  # [1 + index]: its length, then the cells
    scratch: np.ndarray  # [row, cell]: `by_action`
    flat_scratch: np.ndarray  # [row, cell and action]: the same memory
    gamma: float
    optimism: float
    accuracy: float
    max_updates: int

    @kernel
    def observe_transition(
        self, lane: int, cell: int, action: int, next_cell: int, reward: float, weight: float
    ) -> None:
        """Count a transition from `cell` by `action` to `next_cell`, `weight` times."""
        self.count_transition(
            lane, cell, action, next_cell, next_cell - self.cells[lane, cell].group_start, reward, weight
        )

    @kernel
    def observe_terminal(self, lane: int, cell: int, action: int, reward: float, weight: float) -> None:
        """Count a transition from `cell` by `action` to the terminal cell for `reward`, `weight` times."""
        terminal_index = 0 if reward > 0 else 1
        next_cell, key = self.cells.shape[1] + terminal_index, self.cells[lane, cell].group_size + terminal_index
        self.count_transition(lane, cell, action, next_cell, key, reward - TERMINAL_TARGETS[terminal_index], weight)

    @kernel
    def count_transition(
        self, lane: int, cell: int, action: int, next_cell: int, key: int, reward: float, weight: float
    ) -> None:
        """Add `weight` to a transition's count. `key` is the index of `next_cell` within the group."""
        source = self.cells[lane, cell]
        rank_slot = source.first_slot + np.uint32(key)
        if not self.ranks[lane, rank_slot]:
            self.add_successor(lane, cell, next_cell)
            self.ranks[lane, rank_slot] = source.successor_count
        counts = self.counts[lane, source.first_slot + self.ranks[lane, rank_slot] - np.uint32(1)].by_action
        increment = where(one_hot(action, load(counts)), weight, 0.0)
        store(counts, load(counts) + increment)
        if reward:
            store(source.reward_sum, fma(increment, reward, load(source.reward_sum)))
        if any_lane(load(counts) > MAX_COUNT):
            source.reward_sum[action] /= 2
            for other in self.counts[lane, source.first_slot : source.first_slot + source.successor_count]:
                other.by_action[action] /= 2

    @kernel
    def add_successor(self, lane: int, cell: int, next_cell: int) -> None:
        """Link `cell` to `next_cell`, in both directions, with counts of 0."""
        source = self.cells[lane, cell]
        slot = source.first_slot + source.successor_count
        self.successors[lane, slot] = next_cell
        # `reset_lane` does not clear the counts
        store(self.counts[lane, slot].by_action, full_like(load(source.q), 0.0))
        source.successor_count += 1
        if next_cell < self.cells.shape[1]:
            successor = self.cells[lane, next_cell]
            self.predecessors[lane, successor.first_slot + successor.predecessor_count] = cell
            successor.predecessor_count += 1

    @kernel
    def back_up_cells(self, lane: int, cells: np.ndarray) -> None:
        """Back up `cells` synchronously. The arithmetic runs over the scratch array, in full vectors."""
        for i in range(len(cells)):
            self.summarise_successors(lane, cells[i], i)
        scratch = self.flat_scratch
        for i in range(0, len(cells) * len(self.cells[0, 0].q), LANES):
            visit_count, worst = (
                load(scratch, VISIT_COUNT, i),
                (load(scratch, WORST_TARGET, i), load(scratch, WORST_COUNT, i)),
            )
            z = full_like(visit_count, self.optimism)
            expected_target = compute_non_pessimistic_mean(visit_count, load(scratch, TARGET_SUM, i), worst, z)
            mean_reward = load(scratch, REWARD_SUM, i) / visit_count
            store(scratch, Q, i, where(visit_count > 0, mean_reward + expected_target, 0.0))
        for i in range(len(cells)):
            self.set_cell_values(lane, cells[i], load(self.scratch[Q, i].by_action))

    @kernel
    def summarise_successors(self, lane: int, cell: int, i: int) -> None:
        """Write the sums over the successors of `cell`, and the worst successor, to column `i` of `scratch`."""
        source = self.cells[lane, cell]
        visit_count = target_sum = worst_count = full_like(load(source.q), 0.0)
        worst = full_like(visit_count, np.inf)
        for slot in range(source.first_slot, source.first_slot + source.successor_count):
            count = load(self.counts[lane, slot].by_action)
            target = full_like(count, self.targets[lane, self.successors[lane, slot]])
            visit_count, target_sum = visit_count + count, target_sum + count * target
            observed_target = where(count > 0, target, np.inf)
            worst_count, worst = where(observed_target <= worst, count, worst_count), minimum(observed_target, worst)
        for row, summary in enumerate((visit_count, target_sum, worst, worst_count, load(source.reward_sum))):
            store(self.scratch[row, i].by_action, summary)

    @kernel
    def set_cell_values(self, lane: int, cell: int, q: Vector) -> None:
        """Set the action values of `cell` to `q`, and queue it if its accumulated change exceeds `accuracy`."""
        record, value = self.cells[lane, cell], reduce_max(q)
        store(record.q, q)
        record.change += value - record.value
        record.value, self.targets[lane, cell] = value, np.float32(self.gamma) * value
        if abs(record.change) > np.float32(self.accuracy) and not record.is_queued:
            record.is_queued = True
            self.queue[0] += 1
            self.queue[self.queue[0]] = cell

    @kernel
    def pop_highest_priority(self, lane: int) -> int:
        """Remove and return the queued cell whose value has changed most."""
        max_index, max_change = 1, np.float32(-1)
        for index in range(1, self.queue[0] + 1):
            change = abs(self.cells[lane, self.queue[index]].change)
            if change > max_change:
                max_index, max_change = index, change
        cell, self.queue[max_index] = self.queue[max_index], self.queue[self.queue[0]]
        self.queue[0] -= 1
        self.cells[lane, cell].is_queued = False
        return cell

    @kernel
    def sweep(self, lane: int, cells: np.ndarray) -> None:
        """Back up `cells`, then propagate the changes to predecessors, largest first.

        Changes that remain after `max_updates` are deferred to their cell's next backup.
        """
        for update_count in range(self.max_updates + 1):
            self.back_up_cells(lane, cells)
            if not self.queue[0] or update_count == self.max_updates:
                break
            cell = self.pop_highest_priority(lane)
            popped = self.cells[lane, cell]
            popped.change = 0
            cells = self.predecessors[lane, popped.first_slot : popped.first_slot + popped.predecessor_count]
        for cell in self.queue[1 : self.queue[0] + 1]:
            self.cells[lane, cell].is_queued = False
        self.queue[0] = 0

    def reset_lane(self, lane: int) -> None:
        """Discard all transitions and values of `lane`."""
        cells = self.cells[lane]
        cells[[name for name in cells.dtype.names or () if name not in LAYOUT_FIELDS]] = 0
        self.targets[lane, : len(cells)], self.ranks[lane] = 0, 0


@kernel
def compute_non_pessimistic_mean(
    visit_count: Vector, summed: Vector, worst: tuple[Vector, Vector], z: Vector
) -> Vector:
    """Return the mean target, with the worst successor's probability reduced to its lower Wilson bound.

    The other successors share the remaining probability by count. If there are none, its target is 0.

    Args:
        visit_count: The number of transitions to all successors.
        summed: The sum of their targets.
        worst: The target and the count of the worst successor.
        z: The z-score of the bound. 0 gives the ordinary mean.
    """
    target, count = worst
    other_count = visit_count - count
    lower_bound = (count + z * z / 2 - z * sqrt(count * other_count / visit_count + z * z / 4)) / (visit_count + z * z)
    mean_of_others = where(other_count > 0, (summed - count * target) / other_count, 0.0)
    return fma(lower_bound, target - mean_of_others, mean_of_others)


def create_world_model(
    problem: Problem, first_cells: np.ndarray, gamma: float, optimism: float, accuracy: float, max_updates: int
) -> WorldModel:
    """Return a model without transitions.

    Args:
        problem: Gives the number of actions.
        first_cells: The index of each group's first cell, then the total cell count.
        gamma: The discount factor.
        optimism: The z-score of the non-pessimistic backup.
        accuracy: The change of value above which a cell is queued.
        max_updates: The maximum number of cells that one sweep takes from the queue.
    """
    count, sizes = int(first_cells[-1]), np.diff(first_cells)
    by_action = ("f4", (problem.actions,))
    cell = [
        ("q", *by_action),
        ("reward_sum", *by_action),
        ("value", "f4"),
        ("change", "f4"),  # of its value, since its predecessors were last backed up
        *((name, "u4") for name in LAYOUT_FIELDS),
        ("successor_count", "u4"),
        ("predecessor_count", "u4"),
        ("is_queued", "u4"),
    ]
    cells = zeros((LANES, count), cell)
    cells["group_start"], cells["group_size"] = np.repeat(first_cells[:-1], sizes), np.repeat(sizes, sizes)
    slot_counts = np.repeat(sizes + len(TERMINAL_TARGETS), sizes)
    cells["first_slot"] = slot_counts.cumsum() - slot_counts
    by_slot = LANES, int(slot_counts.sum())
    scratch = zeros((Q + 1, LANES * (count // LANES + 1)), [("by_action", *by_action)])
    return WorldModel(
        cells=cells,
        targets=copy_aligned([[0] * count + [*TERMINAL_TARGETS]] * LANES),
        counts=zeros(by_slot, scratch.dtype),
        successors=zeros(by_slot, np.uint32),
        ranks=zeros(by_slot, np.uint16),
        predecessors=zeros(by_slot, np.uint32),
        queue=zeros(1 + count, np.uint32),
        scratch=scratch,
        flat_scratch=scratch.view(np.float32),
        gamma=gamma,
        optimism=optimism,
        accuracy=accuracy,
        max_updates=max_updates,
    )


def estimate_model_bytes(problem: Problem, group_sizes: Sequence[int]) -> int:
    """Return the memory of one lane's transition tables, for groups of `group_sizes` cells."""
    return sum(size * (size + len(TERMINAL_TARGETS)) for size in group_sizes) * (4 * problem.actions + 10)
