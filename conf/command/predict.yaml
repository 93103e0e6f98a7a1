# @package _global_
# The defaults of this command. `surveyrisk predict --help` describes each key.

input: ???
name: null
model_uri: null
accept: []
explain: false
encoding: null
delimiter: null
decimal: null
thousands: null
header_row: null
sheet: null
member: null
missing: []
