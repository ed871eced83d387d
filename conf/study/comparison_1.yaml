title: Linear networks, neural gas and PIPE
description: >-
  Q-lin, Q-gas and PIPE learn to play the biased random opponent, alone and in teams of eleven (Wiering, 7.4.3).
order: 20
seeds: 10

task: soccer
task.inputs: basic
task.opponent: 1.0
task.games: 3300
task.test_every: 100
sweep:
  learner: [q_lin, q_gas, pipe]
  task.team_size: [1, 11]

scales:
  quick: {task.games: 200, task.test_every: 100}
  reference:
    seeds: 32
    more_seeds:  # where claims need them
      - {learner: q_lin, task.team_size: 1, seeds: 512}
      - {learner: q_lin, seeds: 96}
      - {learner: q_gas, task.team_size: 1, seeds: 320}
      - {learner: pipe, seeds: 48}

factors: [task.team_size]
tables: [results, pipeline.studies.wiering.kick_and_run.resemblance]
exhibits: [pipeline.studies.wiering.kick_and_run.habits]
figures:
  - make: sides
    name: goals
    title: Figure 7.6
    caption: Goals of each learner and of its opponent.
    rows: task.team_size
    unit: goals in a test phase
  - curves
replay: {task.team_size: 11}
