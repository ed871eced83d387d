# The options that every command accepts. task=, learner= and their settings come from task/ and learner/,
# and scale= from scale/.
task: soccer  # the default task, if neither the command nor a study names one
study: null  # one study name or several; null selects the default studies
seed: 0  # the first random seed
seeds: null  # the number of seeds per configuration; null uses the study's number
output: .  # the output directory: results are written to its runs/, reports to its reports/
workers: null  # the number of worker processes; null starts one per CPU core
cluster:
  address: null  # HOST:PORT of a running Ray cluster; null starts Ray locally
tracking:
  uri: null  # the URI of an MLflow server; null uses a SQLite file in runs/
