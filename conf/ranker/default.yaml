# The ranker of outbreak reports. Every value was chosen on WHO's reports from before 2016.
fade: 50
folds: 3
network:
  lead: 100
  buckets: 8192
  width: 48
  filters: 96
  semantic: 64
  steps: 400
  batch: 48
  rate: 0.005
  dropout: 0.1
