# Multiple imputation by chained equations, with predictive mean matching. The whole pipeline is fitted once per
# imputation, and the risks are averaged.
kind: mice
imputations: 5
sweeps: 5
donors: 5
max_rows: 5000
