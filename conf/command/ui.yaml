# @package _global_
# The defaults of this command. `surveyrisk ui --help` describes each key.

name: null
port: 5000
browser: true
