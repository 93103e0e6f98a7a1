# Any table with one row per person. It requires `dataset.path` and `dataset.outcome`.
kind: table
path: ???
outcome: ???
positive: null
weight: null
cluster: null
stratum: null
area: null
period: null
filter: null
predictors: []
ignore: []
