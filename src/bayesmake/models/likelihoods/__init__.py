"""Each module here defines a `Family`, which regressions choose by the name of the module."""
