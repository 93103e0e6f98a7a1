# @package _global_
# The defaults of this command. `surveyrisk promote --help` describes each key.

name: null
version: ???
stage: Production
pin: true
