# The weighted mode.
kind: mode
