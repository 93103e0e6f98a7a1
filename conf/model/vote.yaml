# The AUC-weighted vote of any models: `model=vote 'model.members=[rf,dt]'`, or `model=rf_dt`.
name: null
kind: vote
members: []
