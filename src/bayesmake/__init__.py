"""Checked Bayesian estimates, figures and a report from one config file."""

__version__ = "0.1.0"
