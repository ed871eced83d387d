source: wiering
runs: 20
protocols: [soccer, learners, comparison_2]
variants: [{learner: cmac_model_conditioned, stands_in_for: cmac_model, departs_in: [learner.condition_on]}]

numbers:
  - {id: separate_v_1.0, text: "Separate CMAC models, opponent 1", section: 7.4.4, value: 173-27,
     of: &easy {learner: cmac_model, task.team_size: 3, task.opponent: 1.0, learner.shared_policy: false}}
  - {id: separate_points_v_1.0, text: "Separate CMAC models, opponent 1: points", section: 7.4.4, value: "1.9",
     of: *easy, measure: points}
  - {id: separate_v_0.25, text: "Separate CMAC models, opponent 0.25", section: 7.4.4, value: 0-23,
     of: &hard {learner: cmac_model, task.team_size: 3, task.opponent: 0.25, learner.shared_policy: false}}
  - {id: separate_points_v_0.25, text: "Separate CMAC models, opponent 0.25: points", section: 7.4.4, value: "0.0",
     of: *hard, measure: points, note: "Printed as 0, and read to one decimal like the 1.9 before it."}

claims:
  - id: sharing_helps_when_hard
    text: Sharing a policy helps against opponent 0.25
    section: 7.4.4
    comparisons:
      - {of: *hard, expect: lower, than: {learner.shared_policy: true}}
  - id: sharing_matters_little_when_easy
    text: Against BRO, separate policies do about as well as a shared one
    section: 7.4.4
    comparisons:
      - {of: *easy, expect: similar, than: {learner.shared_policy: true}}
  - id: separate_policies_score_more
    text: Against BRO, separate policies score slightly more
    section: 7.4.4
    comparisons:
      - {of: *easy, measure: goals_for, expect: higher, than: {learner.shared_policy: true}}
