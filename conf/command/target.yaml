# @package _global_
# The defaults of this command. `surveyrisk target --help` describes each key.
defaults:
  - /dataset: simulated_vaccines
  - /impute: mice
  - /search: none
  - /queries: default
  - /ranker: default
  - _self_

vaccines: null
first_doses: [dpt1, polio1, zero_dose]
tolerance: 0.02
margin: 0.2
worst: null
replicates: 500
residence: residence
folds: 5
baselines: [logistic, lgb_xgb]
network:
  units: 32
  alphas: [1.0, 5.0, 25.0]
  stages: 30
  learning_rate: 0.003
coverage:
  path: null
  area: null
  name: null
  vaccine: vaccine
  value: coverage
  period: year
  year: null
documents:
  path: null
  labels: null
  id: null
  text: text
  date: date
  date_format: null
  area: null
  disease: disease
  start: null
  end: null
  public: false
ranker_uri: null
