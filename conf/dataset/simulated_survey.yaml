# A simulated two-stage stratified survey of children. Its true risks are known, and it describes no real place.
kind: simulated_survey
name: simulated_survey
public: true
outcome: missed_vaccine
event: missed a simulated vaccine
seed: 0
rows: 4000
predictors: 12
areas: 20
rounds: 3
cluster_size: 10
prevalence: 0.3
signal: 1.0
area_sd: 0.4
area_explained: 0.5
cluster_sd: 0.3
blanks: 0.04
weighted: true
area_predictor: false
