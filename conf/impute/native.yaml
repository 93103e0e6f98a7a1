# Boosters and forests handle missing values themselves. Other models get the median and a missing-value indicator.
kind: native
