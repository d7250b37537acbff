"""The ways to fit a model: exactly, or with Stan."""
