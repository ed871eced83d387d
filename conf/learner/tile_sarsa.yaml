# Sarsa(λ) on tile coding, with replacing traces (Chizhov, section 3).
_target_: rlfa.learners.tile_sarsa.TileSarsa
tiles: 8  # along each input

# Assumed
tilings: 10
learning_rate: 0.5  # divided among the tilings
gamma: 1.0
trace_decay: 0.9  # λ
epsilon: 0.0

_display_:
  name: Tile Sarsa
  colour: "#332288"
  marker: o
  settings:
    tiles: {name: tiles along each input, text: "{}×{} tiles"}
    tilings: "{} tilings"
    gamma: {name: γ, text: "γ = {}"}
    trace_decay: {name: λ, text: "λ = {}"}
    epsilon: {name: ε, text: "ε = {}"}
