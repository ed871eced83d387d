# A linear network trained by Q(λ), with Boltzmann exploration (Wiering, 7.4.3).
_target_: rlfa.learners.q_lin.QLin
squash_inputs: true
learning_rate: 1.0e-4
gamma: 0.99
trace_decay: 0.9  # λ
online: false  # true learns at every step, by traces, and needs no history
history: 100  # the steps at the end of a trial that are learned from
initial_weight: 0.01
greediness: [0, 60]  # from the start of training to its end
shared_policy: true  # false trains a separate policy for each player

# Assumed
greedy_tests: false

_display_:
  name: Q-lin
  colour: "#E69F00"
  marker: D
  settings:
    online: {values: {true: online, false: offline}}
    gamma: {name: γ, text: "γ = {}"}
    trace_decay: {name: λ, text: "λ = {}"}
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    greedy_tests: {values: {true: greedy tests, false: exploring tests}}
