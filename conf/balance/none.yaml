# No balancing.
kind: none
