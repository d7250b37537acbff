"""Fits, the files that hold them, and tables of estimates."""
