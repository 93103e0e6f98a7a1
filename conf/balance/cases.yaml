# Weight each training row by its cases + 1.
kind: cases
column: cases
recalibrate: true
