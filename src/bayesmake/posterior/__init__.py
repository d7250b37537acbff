"""From fits to tables of estimates."""
