title: How far the open choices move the results
description: >-
  Each choice that the thesis leaves open is varied alone, from the reading that the other studies use. The opponent is
  0.75, except for Q-lin and Q-gas, which play BRO as in comparison 1, and where BRO is named.
order: 90
by_default: [reference]
seeds: 16

task: soccer
task.team_size: 1
task.opponent: 0.75
task.inputs: extended
rows:
  # The simulator, under each learner of comparison 2
  - {<<: &models {learner: cmac_model, task.games: 200, task.test_every: 10}, baseline: true}
  - {<<: &q {learner: cmac_q, task.games: 200, task.test_every: 20}, baseline: true}
  - {<<: &pipe {learner: pipe, task.games: 1000, task.test_every: 50}, baseline: true}
  - {<<: *models, sweep: &collisions {task.collide_at: [0.025, 0.035, 0.05]}}
  - {<<: *q, sweep: *collisions}
  - {<<: *pipe, sweep: *collisions}
  - {<<: *models, task.collect_at: 0.035}
  - {<<: *q, task.collect_at: 0.035}
  - {<<: *pipe, task.collect_at: 0.035}
  - {<<: [*models, &off_centre {label: start off the centre line, task.formation: [[0.4, 1.2]]}]}
  - {<<: [*q, *off_centre]}
  - {<<: [*pipe, *off_centre]}
  - {<<: *models, task.resting_ball_has_heading: false}
  - {<<: *q, task.resting_ball_has_heading: false}
  - {<<: *pipe, task.resting_ball_has_heading: false}
  - {<<: *models, task.aim_tolerance: 0.05}
  - {<<: *q, task.aim_tolerance: 0.05}
  - {<<: *pipe, task.aim_tolerance: 0.05}
  - {<<: *models, task.test_lead_in: 0}
  - {<<: *q, task.test_lead_in: 0}
  - {<<: *pipe, task.test_lead_in: 0}

  # CMAC models, alone and in threes
  - {<<: *models, sweep: {learner.p_max: [[1.0, 1.0], [0.8, 0.8], [0.7, 1.0]]}}
  - {<<: *models, sweep: {learner.optimism: [0, 6]}}
  - {<<: *models, sweep: {learner.ties: [first, last]}}
  - {<<: *models, learner.greedy_tests: true}
  - {<<: &team {<<: *models, task.team_size: 3}, baseline: true}
  - {<<: *team, learner.p_max: [1.0, 1.0]}
  - {<<: *team, learner.optimism: 0}
  - {<<: *team, task.resting_ball_has_heading: false}

  # CMAC-Q
  - {<<: *q, sweep: {learner.ties: [first, last]}}
  - {<<: *q, learner.greedy_tests: true}
  - {<<: &q_v_bro {<<: *q, task.opponent: 1.0, seeds: 48}, baseline: true}
  - {<<: *q_v_bro, task.resting_ball_has_heading: false}

  # PIPE
  - {<<: *pipe, learner.terminal_probability: 0.6}
  - {<<: *pipe, learner.mutation_probability: 0.4}
  - {<<: *pipe, learner.elitist_probability: 0.2}
  - {<<: *pipe, learner.constant_threshold: 1.0}
  - {<<: *pipe, learner.prune_threshold: 0.99}
  - {<<: *pipe, learner.fitness_constant: 100}
  - {<<: *pipe, learner.max_depth: 3}

  # Q-lin and Q-gas
  - <<: &first {learner: [q_lin, q_gas], task.opponent: 1.0, task.inputs: basic, task.games: 3300, task.test_every: 100,
                seeds: 10}
    baseline: true
  - {<<: *first, learner.greedy_tests: true}

scales:
  quick: {task.games: 10, task.test_every: 5, task.test_games: 2}

tables:
  - {make: effects, title: How far each open choice moves a result}
  - results
figures: [effects]
