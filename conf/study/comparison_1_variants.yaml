title: Variants of comparison 1
description: >-
  What the thesis mentions beside comparison 1 without showing it: three players, extended inputs, the Euclidean
  distance, online Q(λ), neural gas models and linear models (Wiering, 7.4.3 and 7.4.4). To save time, the costliest
  variants have fewer runs.
order: 45
seeds: 10

task: soccer
task.team_size: 1
task.inputs: basic
task.opponent: 1.0
task.games: 3300
task.test_every: 100
rows:
  # The baselines are comparison 1's own runs.
  - {learner: q_lin, baseline: true, scales: {reference: {seeds: 512}}}
  - {learner: q_gas, baseline: true, scales: {reference: {seeds: 320}}}
  - {learner: pipe, baseline: true}
  - {learner: [q_lin, pipe], task.team_size: 3}
  - {learner: q_gas, task.team_size: 3, seeds: 4}
  - {learner: q_lin, task.inputs: extended, scales: {reference: {seeds: 512}}}
  - {learner: q_gas, task.inputs: extended}
  - {learner: q_gas, learner.distance_power: 2}
  - {learner: q_lin, learner.online: true, scales: {reference: {seeds: 256}}}
  - {learner: q_gas, learner.online: true, seeds: 4}
  - {learner: gas_model, sweep: {learner.by_gates: [false, true]}, seeds: 4, scales: {reference: {seeds: 64}}}
  - {learner: linear_model}

scales:
  quick: {task.games: 40, task.test_every: 20, task.test_games: 5}
  reference: {seeds: 32}

tables: [results, pipeline.studies.wiering.kick_and_run.resemblance]
exhibits: [pipeline.studies.wiering.kick_and_run.habits]
figures: [variations]
