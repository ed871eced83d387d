source: wiering
runs: 20
protocols: [soccer, learners, comparison_2]
variants:
  - learner: cmac_model_conditioned
    stands_in_for: cmac_model
    departs_in: [learner.condition_on]
    guided: the split, greedy play and the rule for ties
    note: >-
      Every filter is split by whether the player has the ball, where the thesis says “single-input filter”. This departure
      from its text was found after seeing its tables, so these verdicts do not show that the printed method works.
      The results on filter design and policy sharing played no part in finding it.

numbers:
  - {id: cmac_model_1_v_1.0, text: "CMAC models, 1 player, opponent 1", section: 7.4.4, table: Table 7.1,
     value: 85-2, of: {learner: cmac_model, task.team_size: 1, task.opponent: 1.0}, guided: &readings the open settings}
  - {id: cmac_model_1_v_0.75, text: "CMAC models, 1 player, opponent 0.75", section: 7.4.4, table: Table 7.1,
     value: 68-3, of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.75}, guided: *readings}
  - {id: cmac_model_1_v_0.5, text: "CMAC models, 1 player, opponent 0.5", section: 7.4.4, table: Table 7.1,
     value: 27-1, of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.5}}
  - {id: cmac_model_1_v_0.25, text: "CMAC models, 1 player, opponent 0.25", section: 7.4.4, table: Table 7.1,
     value: 6-15, of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.25}}
  - {id: cmac_model_1_v_0.0, text: "CMAC models, 1 player, opponent 0", section: 7.4.4, table: Table 7.1,
     value: 1-146, of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.0}, guided: *readings}
  - {id: cmac_q_1_v_1.0, text: "CMAC-Q, 1 player, opponent 1", section: 7.4.4, table: Table 7.1,
     value: 92-6, of: {learner: cmac_q, task.team_size: 1, task.opponent: 1.0}, guided: *readings}
  - {id: cmac_q_1_v_0.75, text: "CMAC-Q, 1 player, opponent 0.75", section: 7.4.4, table: Table 7.1,
     value: 52-23, of: {learner: cmac_q, task.team_size: 1, task.opponent: 0.75}, guided: *readings}
  - {id: cmac_q_1_v_0.5, text: "CMAC-Q, 1 player, opponent 0.5", section: 7.4.4, table: Table 7.1,
     value: 10-7, of: {learner: cmac_q, task.team_size: 1, task.opponent: 0.5}}
  - {id: cmac_q_1_v_0.25, text: "CMAC-Q, 1 player, opponent 0.25", section: 7.4.4, table: Table 7.1,
     value: 1-4, of: {learner: cmac_q, task.team_size: 1, task.opponent: 0.25}}
  - {id: cmac_q_1_v_0.0, text: "CMAC-Q, 1 player, opponent 0", section: 7.4.4, table: Table 7.1,
     value: 0-13, of: {learner: cmac_q, task.team_size: 1, task.opponent: 0.0}, guided: *readings}
  - {id: pipe_1_v_1.0, text: "PIPE, 1 player, opponent 1", section: 7.4.4, table: Table 7.1,
     value: 225-18, of: {learner: pipe, task.team_size: 1, task.opponent: 1.0}, guided: *readings}
  - {id: pipe_1_v_0.75, text: "PIPE, 1 player, opponent 0.75", section: 7.4.4, table: Table 7.1,
     value: 127-35, of: {learner: pipe, task.team_size: 1, task.opponent: 0.75}, guided: *readings}
  - {id: pipe_1_v_0.5, text: "PIPE, 1 player, opponent 0.5", section: 7.4.4, table: Table 7.1,
     value: 19-13, of: {learner: pipe, task.team_size: 1, task.opponent: 0.5}}
  - {id: pipe_1_v_0.25, text: "PIPE, 1 player, opponent 0.25", section: 7.4.4, table: Table 7.1,
     value: 0-3, of: {learner: pipe, task.team_size: 1, task.opponent: 0.25}}
  - {id: pipe_1_v_0.0, text: "PIPE, 1 player, opponent 0", section: 7.4.4, table: Table 7.1,
     value: 0-10, of: {learner: pipe, task.team_size: 1, task.opponent: 0.0}, guided: *readings}
  - {id: cmac_model_3_v_1.0, text: "CMAC models, 3 players, opponent 1", section: 7.4.4, table: Table 7.2,
     value: 161-31, of: {learner: cmac_model, task.team_size: 3, task.opponent: 1.0}, guided: *readings}
  - {id: cmac_model_3_v_0.75, text: "CMAC models, 3 players, opponent 0.75", section: 7.4.4, table: Table 7.2,
     value: 236-100, of: {learner: cmac_model, task.team_size: 3, task.opponent: 0.75}, guided: *readings}
  - {id: cmac_model_3_v_0.5, text: "CMAC models, 3 players, opponent 0.5", section: 7.4.4, table: Table 7.2,
     value: 84-70, of: {learner: cmac_model, task.team_size: 3, task.opponent: 0.5}}
  - {id: cmac_model_3_v_0.25, text: "CMAC models, 3 players, opponent 0.25", section: 7.4.4, table: Table 7.2,
     value: 6-20, of: {learner: cmac_model, task.team_size: 3, task.opponent: 0.25}}
  - {id: cmac_model_3_v_0.0, text: "CMAC models, 3 players, opponent 0", section: 7.4.4, table: Table 7.2,
     value: 0.3-0, of: {learner: cmac_model, task.team_size: 3, task.opponent: 0.0}, guided: *readings}
  - {id: cmac_q_3_v_1.0, text: "CMAC-Q, 3 players, opponent 1", section: 7.4.4, table: Table 7.2,
     value: 111-26, of: {learner: cmac_q, task.team_size: 3, task.opponent: 1.0}, guided: *readings}
  - {id: cmac_q_3_v_0.75, text: "CMAC-Q, 3 players, opponent 0.75", section: 7.4.4, table: Table 7.2,
     value: 36-73, of: {learner: cmac_q, task.team_size: 3, task.opponent: 0.75}, guided: *readings}
  - {id: cmac_q_3_v_0.5, text: "CMAC-Q, 3 players, opponent 0.5", section: 7.4.4, table: Table 7.2,
     value: 13-58, of: {learner: cmac_q, task.team_size: 3, task.opponent: 0.5}}
  - {id: cmac_q_3_v_0.25, text: "CMAC-Q, 3 players, opponent 0.25", section: 7.4.4, table: Table 7.2,
     value: 3-23, of: {learner: cmac_q, task.team_size: 3, task.opponent: 0.25}}
  - {id: cmac_q_3_v_0.0, text: "CMAC-Q, 3 players, opponent 0", section: 7.4.4, table: Table 7.2,
     value: 0-24, of: {learner: cmac_q, task.team_size: 3, task.opponent: 0.0}, guided: *readings}
  - {id: pipe_3_v_1.0, text: "PIPE, 3 players, opponent 1", section: 7.4.4, table: Table 7.2,
     value: 297-18, of: {learner: pipe, task.team_size: 3, task.opponent: 1.0}, guided: *readings}
  - {id: pipe_3_v_0.75, text: "PIPE, 3 players, opponent 0.75", section: 7.4.4, table: Table 7.2,
     value: 163-64, of: {learner: pipe, task.team_size: 3, task.opponent: 0.75}, guided: *readings}
  - {id: pipe_3_v_0.5, text: "PIPE, 3 players, opponent 0.5", section: 7.4.4, table: Table 7.2,
     value: 30-31, of: {learner: pipe, task.team_size: 3, task.opponent: 0.5}}
  - {id: pipe_3_v_0.25, text: "PIPE, 3 players, opponent 0.25", section: 7.4.4, table: Table 7.2,
     value: 0-11, of: {learner: pipe, task.team_size: 3, task.opponent: 0.25}}
  - {id: pipe_3_v_0.0, text: "PIPE, 3 players, opponent 0", section: 7.4.4, table: Table 7.2,
     value: 0-21, of: {learner: pipe, task.team_size: 3, task.opponent: 0.0}, guided: *readings}
  - id: cmac_model_worst_loss
    text: The most goals that GO scores against a lone CMAC model in one test
    section: 7.4.4
    of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.0}
    measure: goals_against
    at: highest
    value: "760"
    guided: the kick-off places
  - id: cmac_model_most_goals
    text: The most goals that a lone CMAC model scores against GO in one test
    section: 7.4.4
    of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.0}
    measure: goals_for
    at: highest
    value: "7"
    guided: *readings

# The thesis says who wins by points (2 for a win, 1 for a tie), so more than 1 point is a win on average.
claims:
  - id: models_beat_cmac_q_3
    text: With 3 players, CMAC-Q is clearly worse than CMAC models
    section: 7.4.4
    comparisons:
      - {of: {learner: cmac_model, task.team_size: 3}, expect: higher, than: {learner: cmac_q},
         for_each: {task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]}}
  - id: models_beat_cmac_q
    main: true
    text: Over all five opponents, CMAC models win more often than CMAC-Q
    section: 7.4.4 and 7.4.5
    comparisons:
      - {of: {learner: cmac_model, task.opponent: {mean_of: [1.0, 0.75, 0.5, 0.25, 0.0]}}, measure: points,
         expect: higher, than: {learner: cmac_q}, for_each: {task.team_size: [1, 3]}}
  - id: models_best_against_strong
    main: true
    text: CMAC models do best against the strong opponents, ahead of PIPE and CMAC-Q
    section: 7.4.4 and 7.4.5
    comparisons:
      - {of: &strong {learner: cmac_model, task.opponent: {mean_of: [0.5, 0.25, 0.0]}}, measure: points,
         expect: higher, than: {learner: pipe}, for_each: {task.team_size: [1, 3]}}
      - {of: *strong, measure: points, expect: higher, than: {learner: cmac_q}, for_each: {task.team_size: [1, 3]}}
  - id: pipe_best_against_weakest
    main: true
    text: PIPE scores more, and wins by more, than either CMAC against the weakest opponent
    section: 7.4.4 and 7.4.5
    given: {learner: pipe, task.opponent: 1.0}
    comparisons:
      - {expect: higher, than: {learner: cmac_model}, for_each: {task.team_size: [1, 3]}}
      - {expect: higher, than: {learner: cmac_q}, for_each: {task.team_size: [1, 3]}}
      - {measure: goals_for, expect: higher, than: {learner: cmac_model}, for_each: {task.team_size: [1, 3]}}
      - {measure: goals_for, expect: higher, than: {learner: cmac_q}, for_each: {task.team_size: [1, 3]}}
  - id: models_score_against_strong
    text: CMAC models score against the strong opponents, where PIPE often cannot
    section: 7.4.4
    comparisons:
      - {of: *strong, measure: goals_for, expect: higher, than: {learner: pipe}, for_each: {task.team_size: [1, 3]}}
  - id: models_always_beat_weak
    text: CMAC models always find a winning strategy against the two weakest opponents
    section: 7.4.4
    comparisons:
      - {of: {learner: cmac_model}, measure: wins, expect: higher, than: 0.9,
         for_each: {task.team_size: [1, 3], task.opponent: [1.0, 0.75]}}
  - id: models_win_at_least_once
    text: CMAC models find a winning policy at least once against every opponent
    section: 7.4.4
    comparisons:
      - {of: {learner: cmac_model}, measure: wins, at: highest, expect: higher, than: 0,
         for_each: {task.team_size: [1, 3], task.opponent: [1.0, 0.75, 0.5, 0.25, 0.0]}}
  - id: models_win_1
    text: A lone CMAC model wins on average against all opponents but GO
    section: 7.4.4, Figure 7.8
    comparisons:
      - {of: {learner: cmac_model, task.team_size: 1}, measure: points, expect: higher, than: 1,
         for_each: {task.opponent: [1.0, 0.75, 0.5, 0.25]}}
  - id: models_even_with_go_1
    text: A lone CMAC model wins as much as it loses against GO
    section: 7.4.4, Figure 7.8
    comparisons:
      - {of: {learner: cmac_model, task.team_size: 1, task.opponent: 0.0}, measure: points, expect: similar, than: 1}
  - id: cmac_q_standing_1
    text: A lone CMAC-Q beats BRO, is about even with opponents 0.75 and 0.5, and loses to GO
    section: 7.4.4, Figure 7.8
    given: {learner: cmac_q, task.team_size: 1}
    comparisons:
      - {of: {task.opponent: 1.0}, measure: points, expect: higher, than: 1}
      - {measure: points, expect: similar, than: 1, for_each: {task.opponent: [0.75, 0.5]}}
      - {of: {task.opponent: 0.0}, measure: points, expect: lower, than: 1}
  - id: pipe_standing_1
    text: A lone PIPE beats BRO, often beats opponent 0.75, and has great difficulty with the stronger ones
    section: 7.4.4, Figure 7.8
    given: {learner: pipe, task.team_size: 1}
    comparisons:
      - {of: {task.opponent: 1.0}, measure: points, expect: higher, than: 1}
      - {of: {task.opponent: 0.75}, measure: wins, expect: higher, than: 0.33}
      - {measure: wins, expect: lower, than: 0.5, for_each: {task.opponent: [0.5, 0.25, 0.0]}}
  - id: models_tie_go_3
    text: With 3 players, CMAC models tie with GO or beat it, and find opponent 0.25 harder
    section: 7.4.4, Figure 7.9
    given: {learner: cmac_model, task.team_size: 3, task.opponent: 0.0}
    comparisons:
      - {measure: points, expect: at_least, than: 1}
      - {measure: points, expect: higher, than: {task.opponent: 0.25}}
  - id: all_lose_to_quarter_3
    text: With 3 players, every learner loses on average to opponent 0.25
    section: 7.4.4, Figure 7.9
    comparisons:
      - {of: {task.team_size: 3, task.opponent: 0.25}, measure: points, expect: lower, than: 1,
         for_each: {learner: [cmac_model, cmac_q, pipe]}}
  - id: cmac_q_standing_3
    text: With 3 players, CMAC-Q learns to win only against BRO
    section: 7.4.4, Figure 7.9
    given: {learner: cmac_q, task.team_size: 3}
    comparisons:
      - {of: {task.opponent: 1.0}, measure: points, expect: higher, than: 1}
      - {measure: wins, expect: lower, than: 0.5, for_each: {task.opponent: [0.75, 0.5, 0.25, 0.0]}}
  - id: pipe_standing_3
    text: With 3 players, PIPE does well only against opponents 1 and 0.75
    section: 7.4.4, Figure 7.9
    given: {learner: pipe, task.team_size: 3}
    comparisons:
      - {measure: points, expect: higher, than: 1, for_each: {task.opponent: [1.0, 0.75]}}
      - {measure: wins, expect: lower, than: 0.5, for_each: {task.opponent: [0.5, 0.25, 0.0]}}
  - id: relative_score_larger_alone
    text: Relative scores are larger with 1 player than with 3
    section: 7.4.4, Figure 7.10
    comparisons:
      - {of: {task.team_size: 1, task.opponent: {mean_of: [1.0, 0.75, 0.5, 0.25, 0.0]}}, measure: relative_score,
         at: whole, expect: higher, than: {task.team_size: 3}, for_each: {learner: [cmac_model, cmac_q, pipe]}}
  - id: models_learn_in_few_games
    text: CMAC models are near their best after few games
    section: 7.4.4
    comparisons:
      - {of: {learner: cmac_model, task.opponent: 1.0}, at: [40, 60], expect: at_least, than_at: best,
         for_each: {task.team_size: [1, 3]}}
  - id: cmacs_learn_fastest
    text: Against BRO, CMACs learn faster than linear networks and neural gas
    section: 7.4.5
    given: {task.team_size: 1, task.opponent: 1.0}
    comparisons:
      - {at: [100, 200], expect: higher, than: {study: comparison_1, learner: q_lin},
         for_each: {learner: [cmac_model, cmac_q]}}
      - {at: [100, 200], expect: higher, than: {study: comparison_1, learner: q_gas},
         for_each: {learner: [cmac_model, cmac_q]}}
  - id: cmacs_are_stable
    text: CMACs are stable, and keep what they have learned against BRO
    section: "7.6"
    comparisons:
      - {of: {task.opponent: 1.0}, at: late, expect: at_least, than_at: best,
         for_each: {learner: [cmac_model, cmac_q], task.team_size: [1, 3]}}

untested:
  - {id: resets_per_study, section: 7.4.4, text: The 760-0 loss happens in 2 or 3 of 20 simulations,
     note: "The thesis does not say whether it counts one test or all. The table cell, 1-146, carries the same fact."}
  - {id: longer_cmac_q, section: 7.4.4, text: Longer training does not help CMAC-Q against GO,
     note: The thesis gives no length. No study trains CMAC-Q beyond 200 games.}
  - {id: three_like_eleven, section: 7.4.4, text: Teams of 3 and of 11 have similar learning curves,
     note: No study runs CMACs with 11 players.}
