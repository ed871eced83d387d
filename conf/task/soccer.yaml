# Simulated soccer (Wiering, 7.4.2). docs/assumptions.md explains the values that the thesis leaves open.
_target_: rlfa.tasks.soccer.task.Soccer
team_size: 1
opponent: 1.0  # probability of a random action (1 is BRO, 0 is GO), NO (does not move), or a stored run's id
inputs: basic  # or extended: also the other players
games: 200
test_every: 20
test_games: 20
steps: 5000  # in a game

# Assumed
collide_at: 0.03  # centre to centre: players of radius 0.015 and a ball of radius 0.01
collect_at: 0.025
aim_tolerance: 1.0e-4  # radians within which GO counts as facing its target
resting_ball_has_heading: true  # that of its last shot; if not, angles from a resting ball are 0
test_lead_in: 128  # a test game starts after up to this many steps, so that seeds get different turn orders
# Kick-off positions of the team that plays east. A small team uses the first ones; the other team mirrors them.
formation: [[0.4, 1.0], [0.8, 0.7], [0.8, 1.3], [1.35, 0.55], [1.35, 0.95], [1.35, 1.05], [1.35, 1.45],
            [1.5, 0.25], [1.5, 0.9], [1.5, 1.1], [1.5, 1.75]]

_display_:
  name: Soccer
  settings:
    team_size: {name: players in a team, text: "{} players", values: {1: 1 player}}
    opponent:
      name: the opponent's share of random actions
      text: against Opponent({})
      values: {1: against BRO, 0: against GO, none: against NO}
    inputs: "{} inputs"
    games: {name: training games, text: "{} training games"}
    test_every: a test every {} games
    test_games: "{} games in a test"
    steps: "{} steps in a game"
    collide_at: {name: collision distance}
    collect_at: {name: collection distance}
    resting_ball_has_heading: {values: {true: a resting ball has a heading, false: a resting ball has no heading}}
    test_lead_in: {text: "a lead-in of up to {} steps", values: {0: no lead-in}}
