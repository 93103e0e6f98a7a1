# Weight the training rows so that both classes have the same total weight.
kind: class_ratio
recalibrate: true
