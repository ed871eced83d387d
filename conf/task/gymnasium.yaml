# Any Gymnasium environment with bounded observations and discrete actions. See docs/environments.md.
_target_: rlfa.tasks.gymnasium.task.Gymnasium
id: MountainCar-v0
options: {}  # keyword arguments for gymnasium.make, such as {is_slippery: false}
bounds: null  # [low, high] for each component of an observation; null uses the observation space's
episodes: 500
max_steps: 10000  # truncates an episode that the environment has not ended by this step

_display_:
  name: Gymnasium
  settings:
    id: "{}"
    episodes: "{} episodes"
    max_steps: at most {} steps
