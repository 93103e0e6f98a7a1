# A score for use on paper: yes/no items with whole-number points, and a risk for each total.
name: points
kind: points
params:
  max_items: 8
  max_points: 5  # for one item
