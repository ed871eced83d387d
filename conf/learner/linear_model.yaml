# Linear models of the next input and the reward, by least squares (Wiering, 7.3.1). The thesis did not try them.
_target_: rlfa.learners.linear_model.LinearModel
shared_policy: true  # false trains a separate policy for each player

# Assumed, from Q-lin and Q-gas
squash_inputs: true
gamma: 0.99
p_max: [0.7, 0.7]  # from the start of training to its end
greedy_tests: false

# Assumed, and chosen on seeds from 1000 up
ridge: 1.0  # added to the diagonal, so that the equations always have a solution
retention: 0.999  # forgetting factor of earlier steps, applied after each trial

_display_:
  name: Linear models
  colour: "#882255"
  marker: X
  settings:
    gamma: {name: γ, text: "γ = {}"}
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    p_max: "greedy share from {0} to {1}"
    greedy_tests: {values: {true: greedy tests, false: exploring tests}}
