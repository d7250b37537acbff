"""Whether the answers can be trusted."""
