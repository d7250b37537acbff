"""Each module here defines a `Likelihood`, and is a model under its own name."""
