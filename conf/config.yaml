# The keys that commands share. Each command adds its own in command/. `surveyrisk COMMAND --help` describes every
# key, including those of the groups in this directory.
defaults:
  - _self_
  - command: train

output: null
seed: 0
threshold: 0.2
workers: null
scheduler: null
keep_work: false
