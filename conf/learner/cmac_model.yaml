# CMAC models: a world model for each filter, solved by prioritized sweeping (Wiering, 7.4.4).
_target_: rlfa.learners.cmac_model.CmacModel
filters: 2  # for each input
cells: 20
combine: []  # groups of inputs to filter together, such as [[ball_distance, ball_angle]]
condition_on: []  # two-valued inputs that split every filter, such as [has_ball]. Not in the thesis
gamma: 0.98
accuracy: 0.01  # ε
max_updates: 1000
restart_after: 5  # games without a goal; 0 never restarts
shared_policy: true  # false trains a separate policy for each player

# Assumed
p_max: [0.9, 0.9]  # from the start of training to its end
optimism: 1.96  # z of the non-pessimistic backup; 0 is the plain Bellman backup
greedy_tests: false
ties: random  # or first, or last: which of several best actions is taken

_display_:
  name: CMAC models
  colour: "#0072B2"
  marker: o
  settings:
    filters: {name: filters for each input, text: "{} filters", values: {1: 1 filter}}
    cells: {name: cells in a filter, text: "{} cells"}
    combine: {text: "one filter on {}", values: {"[]": a filter on each input}}
    condition_on: {text: "filters split by {}", values: {"[]": no split}}
    ties: {text: "ties go to the {} action", values: {random: random ties}}
    gamma: {name: γ, text: "γ = {}"}
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    p_max: "greedy share from {0} to {1}"
    greedy_tests: {values: {true: greedy tests, false: exploring tests}}
    optimism: {values: {0: plain backups}}
