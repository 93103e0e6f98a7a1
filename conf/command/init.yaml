# @package _global_
# This command has no keys.
{}
