"""Regression and partial pooling from a formula."""
