# @package _global_
# The defaults of this command. `surveyrisk recalibrate --help` describes each key.
defaults:
  - /scoring
  - /dataset: null
  - _self_

name: null
model_uri: null
threshold: null
same_outcome: false
absent: []
accept: []
method: auto
register: true
