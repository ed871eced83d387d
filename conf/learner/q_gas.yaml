# Growing neural gas trained by Q(λ), with max-random exploration (Wiering, 7.4.3).
_target_: rlfa.learners.q_gas.QGas
squash_inputs: true
learning_rate: 0.1
rate_decay: 0.1  # β
gamma: 0.98
trace_decay: 0.9  # λ
online: false  # true learns at every step, by traces, and needs no history
history: 100  # the steps at the end of a trial that are learned from
sharpness: 30  # η
distance_power: 1  # 1 is the Manhattan distance, 2 the Euclidean
initial_neurons: 10
max_neurons: 100
error_threshold: 0.5
usage_threshold: 1000
p_max: [0.7, 0.7]  # from the start of training to its end
shared_policy: true  # false trains a separate policy for each player

# Assumed
greedy_tests: false

_display_:
  name: Q-gas
  colour: "#56B4E9"
  marker: v
  settings:
    online: {values: {true: online, false: offline}}
    distance_power: {values: {1: Manhattan distance, 2: Euclidean distance}}
    gamma: {name: γ, text: "γ = {}"}
    trace_decay: {name: λ, text: "λ = {}"}
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    p_max: "greedy share from {0} to {1}"
    greedy_tests: {values: {true: greedy tests, false: exploring tests}}
