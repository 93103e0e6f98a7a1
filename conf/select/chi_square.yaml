# Predictors associated with the outcome, by a design-adjusted chi-square test. A number is tested in quintiles.
kind: chi_square
alpha: 0.05
