# Any table with a row for each area and period. Its other columns are predictors, and must date from before the row's period.
kind: area_periods
path: ???
name: null              # by default, the file's stem
validation: forward
area: area              # the column of area ids
period: period          # years, or names that start with the year (2025Q1, 2025-03)
cases: cases            # counts; a blank is unknown, not 0
blank_is_zero: false    # true for DHIS2 and other systems that leave a count of 0 blank
population: population
area_name: null         # a column of names to show beside the ids
group: null             # a column of states or regions
trusted: null           # a yes/no column; the rows with no are left out
neighbours: null        # a table whose first two columns are pairs of neighbouring areas
arrivals: null          # a table of the area and period columns, passengers and incidence (per million, at the origin)
boundaries: null
periods: []             # their order, where the names do not tell it
forecast: null          # the period to forecast, if it already has some cases; by default the first with none known
predictors: []          # by default, every column with no role
ignore: []
variables: {}           # dataset.variables.NAME.kind=category, for a column of codes; also .codes, .missing, .valid
history: true           # add the earlier cases of the area, its neighbours and its group
surroundings: true      # add the population around the area, and its share of it
cluster: area           # what is held out and resampled together: area or group
