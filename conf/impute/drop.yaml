# Train on complete rows only. Every test row is scored, with medians for its missing values.
kind: drop
