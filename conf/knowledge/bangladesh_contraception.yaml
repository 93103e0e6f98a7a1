# Model-written declarations for the Bangladesh survey. The event is not using contraception, so `negative` means more
# use.
source: model-written from the patterns that Hailu and Edris report for Ethiopia, and checked by no expert
event: not using contraception
predictors:
  urban: {established: negative, between: ["no", "yes"], optional: true}
  # Use rises from the teens to about 30, the mean age here, and then falls.
  age: {established: negative, between: [-12, 0], optional: true}
  livch: {expert: keep, optional: true}  # the paper cites it as a determinant, and gives no direction
