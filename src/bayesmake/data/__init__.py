"""From a source of data to the rows that a model sees."""
