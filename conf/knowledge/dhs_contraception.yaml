# Model-written declarations for DHS women's files. The event is not using contraception, so `negative` means more
# use. An omitted predictor is unstudied.
source: >-
  model-written from Hailu and Edris, and checked by no expert. Where they report an association and no direction,
  that of wealth and of the media is assumed
event: [not using a modern method, not using any method]
predictors:
  v012: {established: negative, between: [18, 30], optional: true}  # age: use rises to about 30, then falls
  v106: {established: negative, between: [no education, secondary], optional: true}
  v025: {established: negative, between: [rural, urban], optional: true}
  v190: {established: negative, between: [poorest, richest], optional: true}
  v158: {established: negative, between: [not at all, at least once a week], optional: true}  # radio
  v159: {established: negative, between: [not at all, at least once a week], optional: true}  # television
  v384a: {established: negative, between: ["no", "yes"], optional: true}  # family planning on the radio
  v384b: {established: negative, between: ["no", "yes"], optional: true}  # and on television
  v024: {expert: keep, optional: true}  # region, religion and living children matter, in no one direction
  v130: {expert: keep, optional: true}
  v218: {expert: keep, optional: true}
