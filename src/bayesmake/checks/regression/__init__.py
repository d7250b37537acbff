"""The checks that are particular to regression."""
