# Each period is tested by a model of the earlier ones.
kind: forward
last: null
