# @package _global_
# The defaults of this command. `surveyrisk describe --help` describes each key.
defaults:
  - /dataset: guatemala_immunization
  - _self_

by: []
