# US counties with a measles case, built from published files.
kind: us_measles
name: us_measles
public: true
validation: forward
path: ???
boundaries: null
period: year
split_first_year: false
until: null
trusted_only: false
least_located: 0.8
tables: []
history: true
surroundings: true
cluster: area
ignore: []
