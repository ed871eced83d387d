title: Why conditioned CMAC models win
description: >-
  A lone player learns against opponent 0.75 with every filter split by whether he has the ball, and with one part of that
  method changed at a time. The method also plays on the two other geometries that fit the thesis's scripted matches.
order: 32
by_default: [reference]
seeds: 16

task: soccer
learner: cmac_model_conditioned
task.inputs: extended
task.games: 200
task.test_every: 10
task.team_size: 1
task.opponent: 0.75
rows:
  # Ablations
  - {label: Conditioned, baseline: true, scales: &more {reference: {seeds: 32}}}
  - {label: No split, learner.condition_on: [], scales: *more}
  - label: Only the ball's filters split
    learner.condition_on: []
    learner.combine: [[has_ball], [has_ball, ball_distance], [has_ball, ball_angle], [has_ball, ball_speed]]
    scales: *more
  - label: Only the goal's filters split
    learner.condition_on: []
    learner.combine: [[has_ball], [has_ball, goal_distance], [has_ball, goal_angle]]
    scales: *more
  - {label: Ties to the first action, learner.ties: first, scales: *more}
  - {label: Random ties, learner.ties: random, scales: *more}
  - {label: 10% exploration, learner.p_max: [0.9, 0.9], scales: *more}
  - {label: No restarts, learner.restart_after: 0, scales: *more}
  - {label: 10 cells, learner.cells: 10, scales: *more}
  - {label: 1 filter, learner.filters: 1, scales: *more}
  - {label: Plain backups, learner.optimism: 0, scales: *more}

  # Geometries
  - {label: Conditioned, sweep: {task.opponent: [1.0, 0.5, 0.25, 0.0]}}
  - {label: Conditioned, task.team_size: 3}
  - <<: &second
      label: Collisions at 0.035
      task.collide_at: 0.035
      task.formation: [[0.4, 1.0], [0.8, 0.7], [0.8, 1.3], [1.35, 0.4], [1.35, 0.95], [1.35, 1.05], [1.35, 1.6],
                       [1.6, 0.4], [1.6, 0.95], [1.6, 1.05], [1.6, 1.6]]
    sweep: &all {task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]}
  - {<<: *second, task.team_size: 3}
  - <<: &third
      label: Collisions at 0.04
      task.collide_at: 0.04
      task.collect_at: 0.03
      task.formation: [[0.4, 1.0], [1.0, 0.6], [1.0, 1.4], [1.2, 0.35], [1.2, 0.9], [1.2, 1.1], [1.2, 1.65],
                       [1.55, 0.45], [1.55, 0.95], [1.55, 1.05], [1.55, 1.55]]
    sweep: *all
  - {<<: *third, task.team_size: 3}

scales:
  quick: {task.games: 20, task.test_every: 10, task.test_games: 5}

factors: [task.team_size, task.opponent]
tables:
  - {make: pipeline.studies.wiering.conditioning.tabulate_ablations, where: &lone {task.team_size: 1, task.opponent: 0.75}}
  - {make: pipeline.studies.wiering.kick_and_run.scores, row_labels: [Conditioned, Collisions at 0.035, Collisions at 0.04],
     title: The three geometries}
  - pipeline.studies.wiering.kick_and_run.resemblance
figures: [pipeline.studies.wiering.conditioning.plot_votes]
exhibits:
  - {make: pipeline.studies.wiering.conditioning.collect_votes, labels: [Conditioned, No split], where: *lone}
  - {make: pipeline.studies.wiering.kick_and_run.game, where: *lone}
  - pipeline.studies.wiering.kick_and_run.habits
