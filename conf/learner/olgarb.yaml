# Online policy gradient with an average-reward baseline (Chizhov, 2.2.2), on the tiles of tile_sarsa.
_target_: rlfa.learners.olgarb.Olgarb
tiles: 8  # along each input
tilings: 10

# Assumed, and chosen on Mountain Car with seeds from 1000 up
learning_rate: 3.0  # divided among the tilings
trace_decay: 0.99  # β

_display_:
  name: OLGARB
  colour: "#44AA99"
  marker: D
  settings:
    tiles: {name: tiles along each input, text: "{}×{} tiles"}
    tilings: "{} tilings"
    trace_decay: {name: β, text: "β = {}"}
