title: A challenger
description: >-
  An evolution strategy, which is in neither source, plays the ten columns of Tables 7.1 and 7.2 with one set of
  settings and PIPE's 1,000 games. Beside it are the thesis's learners. No verdict rests on this study.
order: 90
by_default: [reference]
seeds: 20

task: soccer
task.inputs: extended
sweep:
  task.team_size: [1, 3]
  task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]
rows:
  - {learner: challenger, task.games: 1000, task.test_every: 50}
  # The same runs as in comparison_2
  - {learner: cmac_q, task.games: 200, task.test_every: 20}
  - {learner: cmac_model, task.games: 200, task.test_every: 10}
  - {learner: pipe, task.games: 1000, task.test_every: 50}

scales:
  quick: {task.games: 40, task.test_every: 20}

factors: [task.team_size, task.opponent]
exhibits:
  - {make: pipeline.studies.challenge.matches, where: {task.opponent: 1.0}}
  - {make: pipeline.studies.wiering.kick_and_run.habits, where: {learner: challenger}}
tables:
  - pipeline.studies.challenge.beside_published
  - {make: pipeline.studies.challenge.cross_table, caption: All were trained against BRO.}
  - results
  - pipeline.studies.wiering.kick_and_run.resemblance
figures:
  - {make: curves, panels: [task.team_size, task.opponent], columns: 5, caption: Goals scored less goals conceded.}
replay: {task.team_size: 3}
