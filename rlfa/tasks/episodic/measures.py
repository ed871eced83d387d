"""The measures of episodic tasks. Single episodes are noisy, so a run's result is the mean of its last episodes."""

from dataclasses import replace

from rlfa.measures import REWARD, Measure

MEASURES = {
    "reward": REWARD,  # only where steps differ in their rewards
    "steps": Measure("steps in an episode", 2, better="lower", cut_off_by="max_steps", logarithmic=True),
    "episode": Measure("episode", schedule=("episodes",)),
}
# Where a task has a reward of its own, a longer episode may be better or worse.
MEASURES_WITH_REWARD = MEASURES | {"steps": replace(MEASURES["steps"], better=None)}
