# Sarsa(λ) with a backpropagation network: Gaussian input coding and a sigmoid hidden layer (Chizhov, section 4).
_target_: rlfa.learners.backprop_sarsa.BackpropSarsa
network_per_action: false  # false is one network with an output for each action

# Assumed, and chosen on Mountain Car with seeds from 1000 up. Most other values that were tried fail on some seeds.
centres: 12  # Gaussians along each input
width: 1.0  # their standard deviation, in gaps between centres
hidden_units: 64  # in each network
initial_weight: 6.0  # hidden weights start at random within ± this
initial_bias: -3.0  # of the hidden units, so that activations are sparse
value_scale: 10.0  # Q is the output times this
learning_rate: 0.006
gamma: 1.0
trace_decay: 0.5  # λ
epsilon: 0.02

_display_:
  name: Backprop Sarsa
  colour: "#CC6677"
  marker: s
  settings:
    network_per_action: {values: {true: a network for each action, false: one network}}
    gamma: {name: γ, text: "γ = {}"}
    trace_decay: {name: λ, text: "λ = {}"}
    epsilon: {name: ε, text: "ε = {}"}
