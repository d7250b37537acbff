"""What the report says of a regression."""
