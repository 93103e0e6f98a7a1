# @package _global_
# The keys of every command that scores a model on a dataset.

areas:
  worst: null
  population: null
  covariates: []
  period: null
report:
  subgroups: []
  boundary_key: null
