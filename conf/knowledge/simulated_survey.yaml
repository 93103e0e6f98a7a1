# Model-written declarations for the simulated survey.
source: model-written from the simulator's equations; the expert and practicality are made up, to show their effect
event: missed a simulated vaccine
predictors:
  residence: {established: positive, between: [urban, rural], optional: true}
  wealth: {established: negative, between: [poorest, richest], optional: true}
  mother_education: {established: negative, between: [none, higher], optional: true}
  antenatal_visits: {established: negative, optional: true}
  minutes_to_clinic: {established: positive, between: [15, 60], optional: true}
  mother_age: {expert: keep, optional: true}  # its effect is U-shaped, which a correlation misses
  child_sex: {established: neutral, optional: true}
  religion: {practical: false, optional: true}
