# A CMAC trained by fast online Q(λ) with replacing traces (Wiering, 7.4.4).
_target_: rlfa.learners.cmac_q.CmacQ
filters: 2  # for each input
cells: 10
combine: []  # groups of inputs to filter together, such as [[ball_distance, ball_angle]]
condition_on: []  # two-valued inputs that split every filter, such as [has_ball]. Not in the thesis
learning_rate: 1.0
rate_decay: 0.3  # β
gamma: 0.98
trace_decay: ${alone_or_team:0.8,0.5}  # λ
p_max: [0.7, 1.0]  # from the start of training to its end
shared_policy: true  # false trains a separate policy for each player

# Assumed
greedy_tests: false
ties: random  # or first, or last: which of several best actions is taken

_display_:
  name: CMAC-Q
  colour: "#D55E00"
  marker: s
  settings:
    filters: {name: filters for each input, text: "{} filters", values: {1: 1 filter}}
    cells: {name: cells in a filter, text: "{} cells"}
    combine: {text: "one filter on {}", values: {"[]": a filter on each input}}
    condition_on: {text: "filters split by {}", values: {"[]": no split}}
    ties: {text: "ties go to the {} action", values: {random: random ties}}
    gamma: {name: γ, text: "γ = {}"}
    trace_decay: {name: λ, text: "λ = {}"}
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    p_max: "greedy share from {0} to {1}"
    greedy_tests: {values: {true: greedy tests, false: exploring tests}}
