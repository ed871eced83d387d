title: Q-lin's breakdown
description: >-
  The best 11-player Q-lin network of comparison 1 goes on learning for 25 games, more greedily than before, and is
  tested after each (Wiering, 7.4.3, Figure 7.7).
order: 50
seeds: 10

task: breakdown
learner: q_lin

scales:
  quick: {task.source_games: 40, task.source_test_every: 20, task.test_games: 4}
  reference: {seeds: 32}

figures: [{make: pipeline.studies.wiering.figures.breakdown, title: Figure 7.7}]
