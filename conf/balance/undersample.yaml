# Drop training rows of the majority class until both classes have the same total weight.
kind: undersample
recalibrate: true
