# The sources' own protocols and numbers of runs.
is_evidence: true
