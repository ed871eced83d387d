# An evolution strategy, which is in neither source. docs/challenger.md gives its method.
_target_: rlfa.learners.challenger.Challenger
squash_inputs: true
shared_policy: true  # false trains a separate policy for each player

# Chosen by `rlfa tune` on seeds from 1000 up, for all teams and opponents at once
learning_rate: 0.04292  # α at the start of training
final_rate_share: 0.287  # α decays linearly to this fraction of learning_rate
greediness: 0.5731
optimism: 0.2692  # the initial fraction of training in which conceded goals are ignored
patience: 2940  # timeout, in steps, of a rollout without a goal

# Assumed
memory: 100  # window of the fitness baseline, in rollouts

_display_:
  name: Challenger
  colour: "#AA4499"
  marker: "*"
