# Probabilistic Incremental Program Evolution (Wiering, 7.4.1 and 7.4.3).
_target_: rlfa.learners.pipe.Pipe
squash_inputs: true
population: 10
learning_rate: 0.2
mutation_rate: 0.2
shared_policy: true  # false trains a separate policy for each player

# Assumed
terminal_probability: 0.8  # P_T
mutation_probability: 0.1  # P_M
elitist_probability: 0.0  # P_el
constant_threshold: 0.3  # T_R
prune_threshold: 0.999999  # T_P
fitness_constant: 1.0  # ε
max_depth: 7

_display_:
  name: PIPE
  colour: "#009E73"
  marker: ^
  settings:
    shared_policy: {values: {true: a shared policy, false: separate policies}}
    max_depth: {name: greatest depth}
  exhibits: [pipeline.studies.wiering.programs.best_programs]
  listings: [pipeline.studies.wiering.programs.programs]
