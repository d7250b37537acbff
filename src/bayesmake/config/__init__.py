"""From config.yaml to a checked description of the study."""
