# Neural gas models: the neurons are the cells of a world model, solved by prioritized sweeping (Wiering, 7.3.2).
_target_: rlfa.learners.gas_model.GasModel
by_gates: false  # count transitions between the nearest neurons; true counts them between all active neurons, by their gates
shared_policy: true  # false trains a separate policy for each player

# Assumed, from Q-gas
squash_inputs: true
learning_rate: 0.1
rate_decay: 0.1  # β
gamma: 0.98
trace_decay: 0.9  # λ
history: 100  # the steps at the end of a trial that move and add neurons
sharpness: 30  # η
distance_power: 1  # 1 is the Manhattan distance, 2 the Euclidean
initial_neurons: 10
max_neurons: 100
error_threshold: 0.5
usage_threshold: 1000
p_max: [0.7, 0.7]  # from the start of training to its end
greedy_tests: false

# Assumed, from CMAC models
accuracy: 0.01  # ε
max_updates: 1000

# Assumed
gate_threshold: 0.1  # a neuron is active if its gate is at least this fraction of the largest

_display_:
  name: Neural gas models
  colour: "#CC79A7"
  marker: P
  settings:
    by_gates: {values: {true: counting by gates, false: counting winners}}
    distance_power: {values: {1: Manhattan distance, 2: Euclidean distance}}
    gamma: {name: γ, text: "γ = {}"}
    trace_decay: {name: λ, text: "λ = {}"}
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    p_max: "greedy share from {0} to {1}"
    greedy_tests: {values: {true: greedy tests, false: exploring tests}}
