# The thesis does not say which CMAC, team or opponent these remarks rest on. Each CMAC gets its own verdict.
source: wiering
runs: 20
protocols: [soccer, learners, comparison_2]
variants: [{learner: cmac_model_conditioned, stands_in_for: cmac_model, departs_in: [learner.condition_on]}]

claims:
  - id: one_filter_is_worse
    text: One filter for each input is worse than two
    section: 7.4.4
    separately: &cmacs {learner: [cmac_model, cmac_q]}
    comparisons:
      - {of: {learner.filters: 1}, expect: lower, than: {learner.filters: 2}}
  - id: one_filter_is_less_stable
    text: One filter for each input learns less stably than two
    section: 7.4.4
    separately: *cmacs
    comparisons:
      - {of: {learner.filters: 1}, measure: relative_score, at: swing, expect: higher, than: {learner.filters: 2}}
  - id: four_filters_work
    text: Four filters do as well as two
    section: 7.4.4
    separately: *cmacs
    comparisons:
      - {of: {learner.filters: 4}, expect: at_least, than: {learner.filters: 2}}
  - id: cells_matter_little_cmac_model
    text: The number of cells matters little (CMAC models)
    section: 7.4.4
    comparisons:
      - {of: {learner: cmac_model, learner.cells: {not: 20}}, expect: similar, than: {learner.cells: 20}}
  - id: cells_matter_little_cmac_q
    text: The number of cells matters little (CMAC-Q)
    section: 7.4.4
    comparisons:
      - {of: {learner: cmac_q, learner.cells: {not: 10}}, expect: similar, than: {learner.cells: 10}}
  - id: combined_inputs_work
    text: Filters that combine inputs work well too
    section: 7.4.4
    separately: *cmacs
    comparisons:
      - {of: {learner.combine: {from: 1}}, expect: at_least, than: {learner.combine: []}}

untested:
  - {id: four_filters_take_twice_as_long, section: 7.4.4, text: Four filters take twice the computing time,
     note: That is a property of the thesis's own program. The study's table gives our times.}
