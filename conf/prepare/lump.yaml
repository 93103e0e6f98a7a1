# Merge rare categories into one.
lump:
  share: 0.02
  most: 10
