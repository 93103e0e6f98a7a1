# The default scorecard, with the reference and the test of Hailu and Edris. They test the F-measure
# (`scorecard.metric=f1`), but when the event is the majority class, that rewards flagging everyone.
reference: nb
test: corrected_t
