"""More than `LANES` lanes for an agent in plain Python, where a call costs far more than a lane does.

Kernels simulate `LANES` lanes. So each block of that many seeds runs its task in a greenlet, which suspends whenever it
needs the agent. When all blocks are suspended, one call of one wide agent serves them together.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

from rlfa.interface import Arrays, Learner, Result, Task, Turn
from rlfa.simd import LANES
from rlfa.simd.cache import get_cpu_seconds
from rlfa.simd.streams import pad_seeds
from rlfa.simd.vectors import zeros
from rlfa.training.batch import Batch

# (is_learning, function, *arguments). `function(blocks, *arguments)` is called once for all blocks with equal requests.
# Requests from which the agent learns are served first, so that no block stays suspended in the middle of a trial.
type Request = tuple[bool, Callable[..., Any], *tuple[Any, ...]]


class Block(greenlet):
    """Runs the task for at most `LANES` seeds, and switches to its parent with a `Request`."""

    payload: Any  # the argument of the pending request that differs between blocks


def run_blocks(task: Task, learner: Learner, seeds: Sequence[int]) -> list[Result]:
    """Train any number of seeds as one batch, and return the results that each block would have had alone."""
    if len(seeds) <= LANES:
        return learner.run(task, seeds)
    start_seconds = get_cpu_seconds()
    blocks = [Block(partial(learner.run, task, seeds[start : start + LANES])) for start in range(0, len(seeds), LANES)]
    try:
        outputs = {block: block.switch() for block in blocks}  # a block's request or, once it is dead, its results
        while suspended := [block for block in blocks if not block.dead]:
            request: Request = outputs[suspended[0]]
            if not request[0]:
                request = next((outputs[block] for block in suspended if outputs[block][0]), request)
            requesters = [block for block in suspended if outputs[block] == request]
            response = request[1](requesters, *request[2:])
            for block in requesters:
                outputs[block] = block.switch(response)
    finally:
        for block in filter(None, blocks):
            block.throw()
    seconds_per_seed = (get_cpu_seconds() - start_seconds) / len(seeds)
    return [replace(result, cpu_seconds=seconds_per_seed) for block in blocks for result in outputs[block]]


def widen_batch(batch: Batch) -> Batch:
    """Return the current block's slice of a wide batch; or `batch` itself, outside a block or for a compiled agent."""
    block = getcurrent()
    if not (isinstance(block, Block) and batch.has_python_agent):
        return batch
    block.payload = batch
    return BatchSlice(block.parent.switch((False, WideBatch)), block, batch)


class WideBatch:
    """One batch for all blocks, and a `Turn` for each. Their one-dimensional arrays are views of the wide `Turn`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        batches: list[Batch] = [block.payload for block in blocks]
        problem, count = batches[0].problem, len(blocks)
        self.batch = Batch(batches[0].learner, problem, [seed for batch in batches for seed in pad_seeds(batch.seeds)])
        self.block_indices = {block: index for index, block in enumerate(blocks)}
        turn = self.batch.turn
        self._inputs, self._values = zeros((count, problem.inputs, LANES)), zeros((count, problem.actions, LANES))
        self._active = np.array([batch.turn.active for batch in batches])
        turn.actions[self._active.ravel()] = -1  # detects an agent that fills only the first `LANES` actions
        views = (array.reshape(count, LANES) for array in (turn.rewards, turn.progress, turn.chance))
        fields = zip(self._inputs, *views, self._active, turn.actions.reshape(count, LANES), self._values, strict=True)
        self.turns = [Turn(*arrays) for arrays in fields]

    def act(self, blocks: Sequence[Block], player: int, learning: bool) -> None:
        """Call the agent, with the lanes of all other blocks inactive."""
        turn, count = self.batch.turn, len(self.block_indices)
        turn.inputs.reshape(-1, count, LANES)[:] = self._inputs.swapaxes(0, 1)
        active = turn.active.reshape(count, LANES)
        active[:] = self._active
        if len(blocks) < count:
            active[[self.block_indices[block] for block in self.block_indices.keys() - blocks]] = False
        self.batch.act(player, learning)
        if not learning:
            self._values[:] = turn.values.reshape(-1, count, LANES).swapaxes(0, 1)

    def end_game(self, blocks: Sequence[Block]) -> None:
        """Pass the goals in the blocks' payloads to the agent."""
        self.batch.end_game(np.hstack([block.payload for block in blocks]))

    def restore(self, blocks: Sequence[Block]) -> None:
        """Write the policy in the blocks' payloads, which are equal, to every lane."""
        self.batch.restore_agent(blocks[0].payload)


class BatchSlice(Batch):
    """One block's lanes of a `WideBatch`."""

    def __init__(self, wide: WideBatch, block: Block, batch: Batch) -> None:
        super().__init__(batch.learner, batch.problem, batch.seeds)
        self.turn, self.agent = wide.turns[wide.block_indices[block]], wide.batch.agent
        self._wide, self._block, self._first_lane = wide, block, LANES * wide.block_indices[block]
        self._submit, self._act = block.parent.switch, wide.act

    def act(self, player: int, learning: int) -> None:
        self._submit((learning, self._act, player, learning))

    def end_trial(self, lane: int, reward: float, terminal: int) -> None:
        self._wide.batch.end_trial(self._first_lane + lane, reward, terminal)

    def end_game(self, goals: np.ndarray) -> None:
        self._block.payload = goals
        self._submit((True, self._wide.end_game))

    def copy_agent_policy(self, lane: int) -> Arrays:
        return self._wide.batch.copy_agent_policy(self._first_lane + lane)

    def restore_agent(self, policy: Arrays) -> None:
        self._block.payload = policy
        self._submit((False, self._wide.restore))
