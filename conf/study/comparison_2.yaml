title: CMACs, CMAC models and PIPE
description: >-
  CMAC-Q, CMAC models and PIPE learn to play five opponents, from wholly random to wholly good, alone and in teams of
  three (Wiering, 7.4.4). So do conditioned CMAC models, which depart from the thesis: every filter is split by whether
  the player has the ball.
order: 30
seeds: 20

task: soccer
task.inputs: extended
sweep:
  task.team_size: [1, 3]
  task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]
rows:
  - {learner: cmac_q, task.games: 200, task.test_every: 20}
  - {learner: cmac_model, task.games: 200, task.test_every: 10}
  - {learner: cmac_model_conditioned, task.games: 200, task.test_every: 10, scales: {reference: {seeds: 60}}}
  - {learner: pipe, task.games: 1000, task.test_every: 50}

scales:
  quick: {task.games: 40, task.test_every: 20}
  reference:
    seeds: 100
    more_seeds:  # where claims need them, here or in filter_design
      - {learner: cmac_q, task.team_size: 1, task.opponent: 1.0, seeds: 400}
      - {learner: cmac_q, task.team_size: 1, sweep: {task.opponent: [0.75, 0.5]}, seeds: 1000}
      - {learner: cmac_model, task.team_size: 1, task.opponent: 0.75, seeds: 400}

factors: [task.team_size, task.opponent]
tables:
  - {make: pipeline.studies.wiering.tables.best_scores, table: Table 7.1, file: table_7_1}
  - {make: pipeline.studies.wiering.tables.best_scores, table: Table 7.2, file: table_7_2}
  - {make: pipeline.studies.wiering.tables.ranking, file: ranking}
  - results
  - pipeline.studies.wiering.kick_and_run.resemblance
figures:
  - pipeline.studies.wiering.figures.cells
  - &curves {make: curves, panels: [task.team_size, task.opponent], columns: 5, caption: Goals scored less goals conceded.}
  - &points {<<: *curves, name: points_1, title: Figure 7.8, measure: points, where: {task.team_size: 1},
             caption: "Points: 2 for winning a test phase, 1 for a tie."}
  - {<<: *points, name: points_3, title: Figure 7.9, where: {task.team_size: 3}}
  - {<<: *curves, name: relative_score, title: Figure 7.10, measure: relative_score,
     caption: The learner's share of all goals; 0–0 counts a half.}
exhibits:
  - {make: pipeline.studies.wiering.kick_and_run.scripted_scores, scripts: [kick_and_run, bro, go]}
  - pipeline.studies.wiering.kick_and_run.habits
replay: {task.team_size: 3}
