"""The analyses that `studies.registry` lists. Each takes an `ExperimentContext` and returns text and report items."""
