# Gradient descent on the squared Bellman residual (Chizhov, 2.2.2), on the tiles of tile_sarsa.
_target_: rlfa.learners.residual_gradient.ResidualGradient
tiles: 8  # along each input
tilings: 10

# Assumed, and chosen on Mountain Car with seeds from 1000 up
learning_rate: 1.0  # divided among the tilings
gamma: 0.9  # at 1, as for tile_sarsa, the car never learned to reach the goal
epsilon: 0.0

_display_:
  name: Residual gradient
  colour: "#999933"
  marker: ^
  settings:
    tiles: {name: tiles along each input, text: "{}×{} tiles"}
    tilings: "{} tilings"
    gamma: {name: γ, text: "γ = {}"}
    epsilon: {name: ε, text: "ε = {}"}
