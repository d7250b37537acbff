"""Fetching and reading tables, and the Sample that holds their rows."""
