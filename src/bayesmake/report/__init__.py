"""From results to sentences, the HTML page and the provenance record."""
