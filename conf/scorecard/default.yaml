# HMM(m, r): the weighted mean of the required criteria, each from 0 to 1. Another scorecard need only give what
# differs from this one.
requirements:
  roc: 1
  confusion: 1
  imbalance: 1
  significance: 1
  cost: 1
  simplicity: 1
  knowledge: 1
  practicality: 1
weights:
  roc: 4
  confusion: 1
  imbalance: 1
  significance: 2
  cost: 1
  simplicity: 1
  knowledge: 1
  practicality: 1
reference: null
metric: log_loss
test: paired_interval
cost_bands: [3, 30, 300]
# These values were written by a language model as a starting point: declare your own.
practicality:
  dt: 1.0           # rules on paper
  random_tree: 0.5  # rules, but many, and others with each seed
  logistic: 0.75    # these add up points from a table
  ridge: 0.75
  lasso: 0.75
  elastic_net: 0.75
  nb: 0.75
  bnb: 0.75
  gnb: 0.5
  additive: 0.5
  rf: 0.25          # these need a computer
  extra_trees: 0.25
  lgb: 0.25
  xgb: 0.25
  mlp: 0.25
