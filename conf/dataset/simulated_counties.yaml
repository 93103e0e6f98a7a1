# Simulated counties on a grid, year by year. Their true risks are known, and they describe no real place.
kind: simulated_counties
name: simulated_counties
public: true
validation: forward
seed: 0
counties: 1600
periods: 4
prevalence: 0.06
history: true
surroundings: true
cluster: area
ignore: []
