# @package _global_
# The defaults of this command. `surveyrisk copy --help` describes each key.

file: ???
