"""A regression's answers on the scale of its response."""
