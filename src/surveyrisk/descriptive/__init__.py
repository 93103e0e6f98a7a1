"""Design-based tables of a sample: prevalence, Table 1 and odds ratios."""
