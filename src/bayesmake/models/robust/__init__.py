"""The Student-t model in which each column measures a known combination of unknowns."""
