title: The design of the filters
description: >-
  CMAC models, as printed and conditioned, and CMAC-Q play opponent 0.75 alone, as in comparison 2, with one, two or four
  filters for each input, with other numbers of cells, and with the ball's distance and angle filtered together (Wiering,
  7.4.4). To save time, the rows that vary a setting may have fewer runs.
order: 55
seeds: 20

task: soccer
task.team_size: 1
task.opponent: 0.75
task.inputs: extended
task.games: 200
rows:
  # The baselines are comparison 2's own runs.
  - &models {learner: cmac_model, task.test_every: 10, baseline: true, scales: {reference: {seeds: 400}}}
  - &fewer {<<: *models, baseline: false, sweep: {learner.filters: [1, 4]}, seeds: 10}
  - {<<: *fewer, sweep: {learner.cells: [10]}}
  - {<<: *fewer, sweep: &combined {learner.combine: [[[ball_distance, ball_angle]]]}}
  - &conditioned {<<: *models, learner: cmac_model_conditioned, scales: {reference: {seeds: 60}}}
  - &variants {<<: *conditioned, baseline: false, sweep: {learner.filters: [1, 4]}, seeds: 10}
  - {<<: *variants, sweep: {learner.cells: [10]}}
  - {<<: *variants, sweep: *combined}
  - &q {learner: cmac_q, task.test_every: 20, baseline: true, scales: {reference: {seeds: 1000}}}
  - &all {<<: *q, baseline: false, sweep: {learner.filters: [1, 4]}}
  - {<<: *all, sweep: {learner.cells: [20]}}
  - {<<: *all, sweep: *combined}

scales:
  quick: {task.games: 20, task.test_every: 10, task.test_games: 5}

tables: [results]
figures: [variations, sweeps]
