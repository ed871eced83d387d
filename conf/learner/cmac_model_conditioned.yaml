# CMAC models with every filter split by whether the player has the ball. This departs from the thesis's
# "single-input filter" (Wiering, 7.4.4), and was found after seeing its numbers: see docs/cmac-models.md.
defaults: [cmac_model, _self_]
condition_on: [has_ball]
p_max: [1.0, 1.0]  # greedy
ties: last

_display_:
  name: Conditioned CMAC models
  colour: "#7B3FBF"
  marker: h
