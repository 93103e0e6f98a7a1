# Add principal coordinates of the proximities in a forest that separates real rows from column-shuffled ones.
urf:
  coordinates: 3
  trees: 100
  min_samples_leaf: 5
  rows_per_tree: 20000
