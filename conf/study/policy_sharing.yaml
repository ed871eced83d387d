title: Sharing a policy
description: >-
  Three players share one set of CMAC models, as in comparison 2, or each has his own, without non-pessimistic backups
  (Wiering, 7.4.4). Conditioned CMAC models do the same. To save time, separate models have fewer runs.
order: 60
seeds: 20

task: soccer
task.team_size: 3
task.inputs: extended
task.games: 200
task.test_every: 10
sweep:
  task.opponent: [1.0, 0.25]
rows:
  # Shared policies are comparison 2's own runs.
  - {label: shared, learner: cmac_model, scales: {reference: {seeds: 100}}}
  - &separate {label: separate, learner: cmac_model, learner.shared_policy: false, learner.optimism: 0, seeds: 5,
               scales: {reference: {seeds: 64}}}
  - &conditioned {label: "conditioned, shared", learner: cmac_model_conditioned, scales: {reference: {seeds: 60}}}
  - {<<: [*conditioned, *separate], label: "conditioned, separate"}

scales:
  quick: {task.games: 10, task.test_every: 5, task.test_games: 3}

factors: [task.opponent, learner.shared_policy]
figures: [curves]
