# Bin numbers, and merge rare categories into one.
defaults: [bin, lump, _self_]
