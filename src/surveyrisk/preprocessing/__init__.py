"""Pipeline steps: encoding, imputation, binning and unsupervised features."""
