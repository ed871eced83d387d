title: CMAC models without exploration
description: >-
  The thesis gives CMAC models no exploration rule, and says that exploration did not cure their losing policies
  (Wiering, 7.4.4). So the reading nearest to the text is greedy. Here it stands beside the default, which takes a
  random action one time in ten.
order: 36
by_default: false
seeds: 20

task: soccer
learner: cmac_model
task.inputs: extended
task.games: 200
task.test_every: 10
sweep:
  task.team_size: [1, 3]
  task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]
rows:
  - {label: CMAC models by default}  # the first runs of comparison_2
  - {label: Greedy CMAC models, learner.p_max: [1.0, 1.0]}

scales:
  quick: {task.games: 40, task.test_every: 20}

factors: [task.team_size, task.opponent]
tables: [pipeline.studies.wiering.kick_and_run.scores, pipeline.studies.wiering.kick_and_run.resemblance]
figures: [pipeline.studies.wiering.kick_and_run.profile]
exhibits: [pipeline.studies.wiering.kick_and_run.habits]
