"""Each predictor's contribution to a row's risk, and the reasons that are worded from them."""
