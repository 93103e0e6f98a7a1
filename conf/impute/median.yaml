# The weighted median of a number, and the most frequent category.
kind: median
