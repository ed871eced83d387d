title: What the thesis's CMAC models may have learned
description: >-
  Kick-and-run is a script of two lines: shoot if you own the ball, else go forward. It learns nothing, yet its scores
  follow those that the thesis gives for CMAC models. So the thesis's learner may have found this routine. That is an
  inference from scores, made after seeing them, and it does not count as a reproduction.
order: 35
by_default: false
seeds: 20

task: soccer
learner: kick_and_run
task.games: 0  # no training, so one test phase
sweep:
  task.team_size: [1, 3]
  task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]
rows:  # the three geometries that fit the thesis's scripted matches
  - {label: "Kick-and-run, default geometry"}
  - label: Kick-and-run, collisions at 0.035
    task.collide_at: 0.035
    task.formation: [[0.4, 1.0], [0.8, 0.7], [0.8, 1.3], [1.35, 0.4], [1.35, 0.95], [1.35, 1.05], [1.35, 1.6],
                     [1.6, 0.4], [1.6, 0.95], [1.6, 1.05], [1.6, 1.6]]
  - label: Kick-and-run, collisions at 0.04
    task.collide_at: 0.04
    task.collect_at: 0.03
    task.formation: [[0.4, 1.0], [1.0, 0.6], [1.0, 1.4], [1.2, 0.35], [1.2, 0.9], [1.2, 1.1], [1.2, 1.65],
                     [1.55, 0.45], [1.55, 0.95], [1.55, 1.05], [1.55, 1.55]]

scales:
  reference: {seeds: 100}

factors: [task.team_size, task.opponent]
tables: [pipeline.studies.wiering.kick_and_run.scores]
figures: [pipeline.studies.wiering.kick_and_run.profile]
exhibits:
  - {make: pipeline.studies.wiering.kick_and_run.game, where: {task.team_size: 1, task.opponent: 0.75}}
