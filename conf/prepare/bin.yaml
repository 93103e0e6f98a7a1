# Bin each number into ranges of about equal weight.
bin:
  count: 5
  edges: {}
