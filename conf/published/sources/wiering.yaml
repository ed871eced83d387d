name: Wiering
citation: M. Wiering, Explorations in Efficient Reinforcement Learning (thesis, 1999), chapter 7
caveat: >-
  The thesis leaves out settings that matter, so an inconsistent result may mean that our assumptions are not its
  author's. docs/assumptions.md lists them.
glossary:
  Score: The learner's goals and its opponent's, summed over the 20 games of a test and averaged over runs.
  BRO: The biased random opponent, which acts at random.
  GO: The good opponent, a script that fetches the ball and shoots at the goal.
  NO: A team that stands still.
  Opponent(p): Acts at random with probability p, and otherwise as GO does. Opponent(1) is BRO, and Opponent(0) is GO.

# The settings that the thesis states. Runs that differ in any of them get no verdict.
protocols:
  soccer:  # 7.4.2 and 7.4.3
    - stated: {task: soccer, task.steps: 5000, task.test_games: 20}

  learners:  # 7.4.1, 7.4.3 and 7.4.4
    - stated: {learner.shared_policy: true}
    - when: {learner: q_lin}
      stated: {learner.squash_inputs: true, learner.learning_rate: 0.0001, learner.gamma: 0.99, learner.trace_decay: 0.9,
               learner.history: 100, learner.initial_weight: 0.01, learner.greediness: [0, 60], learner.online: false}
    - when: {learner: q_gas}
      stated: {learner.squash_inputs: true, learner.learning_rate: 0.1, learner.rate_decay: 0.1, learner.gamma: 0.98,
               learner.trace_decay: 0.9, learner.history: 100, learner.sharpness: 30, learner.distance_power: 1,
               learner.initial_neurons: 10, learner.max_neurons: 100, learner.error_threshold: 0.5,
               learner.usage_threshold: 1000, learner.p_max: [0.7, 0.7], learner.online: false}
    - when: {learner: pipe}
      stated: {learner.squash_inputs: true, learner.population: 10, learner.learning_rate: 0.2, learner.mutation_rate: 0.2}
    - when: {learner: cmac_q}
      stated: {learner.filters: 2, learner.cells: 10, learner.combine: [], learner.condition_on: [],
               learner.learning_rate: 1.0, learner.rate_decay: 0.3, learner.gamma: 0.98, learner.trace_decay: 0.5,
               learner.p_max: [0.7, 1.0]}
    - when: {learner: cmac_q, task.team_size: 1}
      stated: {learner.trace_decay: 0.8}
    - when: {learner: cmac_model}
      stated: {learner.filters: 2, learner.cells: 20, learner.combine: [], learner.condition_on: [],
               learner.gamma: 0.98, learner.accuracy: 0.01, learner.max_updates: 1000, learner.restart_after: 5}
    - when: {learner: cmac_model, task.team_size: {from: 2}}
      stated: {learner.optimism: {not: 0}}
    - when: {learner: cmac_model, learner.shared_policy: false}
      stated: {learner.optimism: 0}

  comparison_1:  # 7.4.3
    - stated: {task.opponent: 1.0, task.inputs: basic, task.games: 3300, task.test_every: 100}

  comparison_2:  # 7.4.4
    - stated: {task.inputs: extended, task.games: 200}
    - {when: {learner: cmac_q}, stated: {task.test_every: 20}}
    - {when: {learner: cmac_model}, stated: {task.test_every: 10}}
    - {when: {learner: pipe}, stated: {task.games: 1000, task.test_every: 50}}
