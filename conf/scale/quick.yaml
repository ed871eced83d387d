# Every study and figure in a few minutes. Each study says under `scales` what else it shrinks.
is_evidence: false
max_seeds: 4
