"""Prepared rows, prior draws and posterior fits, and the files that hold them."""
