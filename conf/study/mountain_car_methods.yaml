title: Four methods on Mountain Car
description: >-
  Sarsa(λ) on tile coding and on backpropagation networks, beside the two alternatives that Chizhov surveys, the residual
  gradient and the policy gradient method OLGARB, both on the same tiles (Chizhov, sections 2.2.2, 3 and 4).
order: 70
seeds: 32

task: mountain_car
task.episodes: 100
rows:
  - {learner: tile_sarsa}
  - {learner: backprop_sarsa, sweep: {learner.network_per_action: [false, true]}}
  - {learner: [residual_gradient, olgarb]}

scales:
  quick: {task.episodes: 30}
  reference: {seeds: 100}
